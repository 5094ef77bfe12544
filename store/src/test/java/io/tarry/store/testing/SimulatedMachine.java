package io.tarry.store.testing;

import io.tarry.store.env.Environment;
import io.tarry.store.folder.StoreConfig;
import io.tarry.store.memory.HeapLimits;
import java.nio.file.Path;
import java.time.Duration;
import java.util.OptionalInt;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.random.RandomGenerator;

/** A clock, a disk and a runner that outlive the processes on them. */
public final class SimulatedMachine {
    public static final Path DATA = Path.of("/data").toAbsolutePath();

    private final ManualClock clock = new ManualClock();
    private final RandomGenerator random;
    private final SimulatedDisk disk;
    private final SteppedRunner runner;
    private HeapLimits heap = new HeapLimits(4L << 30);

    public SimulatedMachine(long seed) {
        random = new SplittableRandom(seed);
        disk = new SimulatedDisk(random);
        runner = new SteppedRunner(clock, random);
    }

    /** A store with segments of this size, and otherwise as a broker has it by default. */
    public static StoreConfig storeConfig(Path folder, int segmentBytes) {
        return new StoreConfig(
                folder,
                OptionalInt.of(segmentBytes),
                StoreConfig.DEFAULT_FLUSH_INTERVAL_MS,
                StoreConfig.DEFAULT_CHECKPOINT_BYTES);
    }

    public Environment env() {
        return new Environment(clock, disk, runner, heap);
    }

    /** Has the processes that start from now on divide a heap of this size. */
    public void setHeapBytes(long bytes) {
        heap = new HeapLimits(bytes);
    }

    public ManualClock clock() {
        return clock;
    }

    public SimulatedDisk disk() {
        return disk;
    }

    public SteppedRunner runner() {
        return runner;
    }

    /** Lets the time pass in one leap, and then has the agents do what is due. Any length costs the same. */
    public void advance(Duration time) {
        runner.settle();
        clock.advance(time);
        runner.settle();
    }

    /** Lets the time pass, and stops at the end of each agent's sleep on the way. */
    public void runFor(Duration time) {
        runner.settle();
        for (long leftNs = time.toNanos(); leftNs > 0; ) {
            long stepNs = Math.min(runner.sleepNs(), leftNs);
            advance(Duration.ofNanos(stepNs));
            leftNs -= stepNs;
        }
    }

    /** Runs the agents, with the clock standing still, and returns the outcome or throws the failure. */
    public <T> T await(CompletableFuture<T> future) {
        runner.settle();
        if (!future.isDone()) {
            throw new AssertionError("All agents are at rest, and there is no answer");
        }
        try {
            return future.join();
        } catch (CompletionException e) {
            throw e.getCause() instanceof RuntimeException failure ? failure : e;
        }
    }

    /**
     * Ends the process as {@code kill -9} does: the page cache survives.
     *
     * @param lastRites frees what the dead process holds in this JVM, such as native memory. It cannot change the disk.
     */
    public void kill(Runnable lastRites) {
        runner.kill();
        disk.kill(lastRites);
    }

    /** Kills the process, and keeps a seeded part of what was not synced: nothing, everything, or any mix. */
    public void cutPower() {
        cutPower(Math.min(Math.max(random.nextDouble(-0.2, 1.1), 0), 1));
    }

    /** Kills the process, and keeps about this share, from 0 to 1, of the pages and names that were not synced. */
    public void cutPower(double keptShare) {
        kill(() -> {});
        disk.cutPower(keptShare);
    }
}
