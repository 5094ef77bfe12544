package io.tarry.store.write;

import io.tarry.store.env.Agent;
import io.tarry.store.env.Clock;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.IntSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The agent that detects an append or a flush that does not return. The stuck thread can neither log a warning nor time
 * out the waiting commands, so this agent does both. It checks once a second, and sleeps while the log is idle.
 */
public final class DiskWatchdog extends Agent {
    private static final Logger LOG = LoggerFactory.getLogger(DiskWatchdog.class);
    private static final long CHECK_NS = TimeUnit.SECONDS.toNanos(1);
    private static final int WARN_AFTER_CHECKS = 5;
    private static final long TIME_OUT_AFTER_CHECKS = FrameCommitter.TIMEOUT_NS / CHECK_NS;

    /**
     * Tracks one kind of disk operation, either appends or flushes. Only one thread at a time performs that operation.
     */
    public final class Activity {
        private final String name;

        /** Incremented at both the beginning and the end of an operation, so it is odd while one is in progress. */
        private final AtomicLong events = new AtomicLong();

        private final StallCounter counter = new StallCounter(events);
        private volatile int stalledChecks;

        private Activity(String name) {
            this.name = name;
        }

        public void begin() {
            events.incrementAndGet();
            if (asleep) {
                wake();
            }
        }

        public void end() {
            events.incrementAndGet();
        }

        /**
         * Updates the stall count. It counts checks rather than elapsed time, so that a pause of the whole process is
         * not mistaken for a stalled disk.
         */
        private void check() {
            int checks = counter.check();
            if (checks == WARN_AFTER_CHECKS) {
                LOG.warn(
                        "{} in {} has not returned for {} seconds. The disk is stalled or overloaded. Until it responds, writes that need it time out, and records in memory are still served.",
                        name,
                        folder,
                        checks);
            } else if (checks == 0 && stalledChecks >= WARN_AFTER_CHECKS) {
                LOG.info("The disk of {} responds again, after about {} seconds.", folder, stalledChecks);
            }

            stalledChecks = checks;
        }

        private boolean isQuiet() {
            return counter.isUnchanged() && counter.seenEvents % 2 == 0;
        }

        private boolean hasTimedOut() {
            return stalledChecks >= TIME_OUT_AFTER_CHECKS && counter.isUnchanged();
        }
    }

    public final Activity append = new Activity("An append to the log");
    public final Activity flush = new Activity("A flush of the log");
    public final Activity allocation = new Activity("An extension of the log");
    public final Activity replication = new Activity("An append of the leader's frames");
    private final List<Activity> activities = List.of(append, flush, allocation, replication);

    private final Path folder;
    private final Clock clock;
    private Runnable onAppendTimeout = () -> {};
    private long checkedNs;
    private volatile boolean asleep = true;
    private volatile boolean appendTimedOut;

    public DiskWatchdog(Path folder, Clock clock) {
        this.folder = folder;
        this.clock = clock;
        this.checkedNs = clock.monotonicNs();
    }

    /**
     * Sets the action for an append that has timed out. It runs on this agent's thread, repeatedly, until the append
     * returns.
     */
    public void onAppendTimeout(Runnable action) {
        onAppendTimeout = action;
    }

    /**
     * Called after a command is queued. If an append has already timed out, it wakes this agent to refuse the command
     * at once.
     */
    public void commandQueued() {
        if (appendTimedOut) {
            wake();
        }
    }

    /** How long the current append or flush has been stuck, or 0. Any thread may call this. */
    public int stalledSeconds() {
        return activities.stream()
                .mapToInt(activity -> activity.stalledChecks)
                .max()
                .orElseThrow();
    }

    /**
     * Returns a counter for a caller who needs to check more often than once a second. Each call of it returns for how many calls in a
     * row one and the same operation has been waiting for the disk. Only one thread may use it.
     */
    public IntSupplier newStallCounter() {
        List<StallCounter> counters =
                activities.stream().map(each -> new StallCounter(each.events)).toList();
        return () -> counters.stream().mapToInt(StallCounter::check).max().orElseThrow();
    }

    @Override
    public long work() {
        long leftNs = CHECK_NS - (clock.monotonicNs() - checkedNs);
        asleep = false;
        if (leftNs <= 0) {
            asleep = activities.stream().allMatch(Activity::isQuiet);
            activities.forEach(Activity::check);
            checkedNs = clock.monotonicNs();
            leftNs = CHECK_NS;
        }
        appendTimedOut = append.hasTimedOut();
        if (appendTimedOut) {
            onAppendTimeout.run();
        }
        // Check again, because an operation that began just before the flag was set did not wake this agent.
        asleep = asleep && activities.stream().allMatch(Activity::isQuiet);
        return asleep ? IDLE : leftNs;
    }

    /** Counts for how many checks in a row an activity has been in one and the same operation. */
    private static final class StallCounter {
        private final AtomicLong events;
        private long seenEvents;
        private int checks;

        StallCounter(AtomicLong events) {
            this.events = events;
        }

        int check() {
            long now = events.get();
            checks = now == seenEvents && now % 2 == 1 ? checks + 1 : 0;
            seenEvents = now;
            return checks;
        }

        boolean isUnchanged() {
            return events.get() == seenEvents;
        }
    }
}
