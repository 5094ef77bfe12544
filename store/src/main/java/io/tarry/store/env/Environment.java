package io.tarry.store.env;

import io.tarry.store.memory.HeapLimits;

/** The clock, file system, threads and heap limits that a broker runs on. Tests replace them with simulated ones. */
public record Environment(Clock clock, Disk disk, AgentRunner runner, HeapLimits heap) {
    /** The real clock, the real file system, real threads and this JVM's heap. */
    public static Environment system() {
        return new Environment(new SystemClock(), new LocalDisk(), new ThreadRunner(), HeapLimits.ofThisJvm());
    }

    public Environment withClock(Clock other) {
        return new Environment(other, disk, runner, heap);
    }

    /** Returns the environment of one shard, on a node that holds this many. */
    public Environment sharedAmong(int replicas) {
        return new Environment(clock, disk, runner, new HeapLimits(heap.heapBytes(), replicas));
    }
}
