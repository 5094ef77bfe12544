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

/** A simulated clock, disk and agent runner, which survive the processes that run on them. */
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

    /** Returns the default store settings, except for the segment size. */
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

    /** Sets the heap size from which processes that start later derive their limits. */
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

    /**
     * Advances the clock in one jump, and then runs the agents until they are idle. A long jump costs no more than a
     * short one.
     */
    public void advance(Duration time) {
        runner.settle();
        clock.advance(time);
        runner.settle();
    }

    /** Advances the clock in steps, and runs each agent at the time when its sleep ends. */
    public void runFor(Duration time) {
        runner.settle();
        for (long leftNs = time.toNanos(); leftNs > 0; ) {
            long stepNs = Math.min(runner.sleepNs(), leftNs);
            advance(Duration.ofNanos(stepNs));
            leftNs -= stepNs;
        }
    }

    /** Runs the agents without advancing the clock, and returns the future's result or throws its failure. */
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
     * @param cleanup frees the dead process's resources in this JVM, such as native memory. It cannot change the disk.
     */
    public void kill(Runnable cleanup) {
        runner.kill();
        disk.kill(cleanup);
    }

    /** Cuts the power. The seed decides how much of the unsynced data survives: nothing, everything, or any mix. */
    public void cutPower() {
        cutPower(Math.min(Math.max(random.nextDouble(-0.2, 1.1), 0), 1));
    }

    /**
     * Cuts the power, and keeps about this share, from 0 to 1, of the pages and directory entries that were not synced.
     */
    public void cutPower(double keptShare) {
        kill(() -> {});
        disk.cutPower(keptShare);
    }
}
