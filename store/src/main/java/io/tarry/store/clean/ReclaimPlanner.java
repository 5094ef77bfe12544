package io.tarry.store.clean;

import io.tarry.store.clean.GarbageEstimator.Estimate;
import io.tarry.store.file.DamagedFileException;
import io.tarry.store.file.MappedFileQueue;
import io.tarry.store.folder.WritePriority;
import io.tarry.store.log.FrameSegment;
import io.tarry.store.log.format.LogSegment;
import io.tarry.store.log.packed.PackedSegment;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Chooses which segments to rewrite in order to free disk space. A completely dead segment is rewritten at once. A
 * mostly dead segment often becomes completely dead soon after, so its rewrite waits for some checks, unless the log as
 * a whole has too many dead bytes. Owned by the cleaner thread.
 */
final class ReclaimPlanner {
    /**
     * The dead share from which a segment counts as mostly dead. At least half of the log is promised to be live, and
     * this is lower than a half because sampling can be wrong by several percentage points.
     */
    private static final double MOSTLY_DEAD = 0.4;

    private static final double MIN_DEAD_SHARE_ON_FULL_DISK = 0.05;
    private static final int MAX_MOSTLY_DEAD_CHECKS = 30;
    /**
     * Two packed segments are merged only if their sizes differ by at most this factor. Otherwise the larger one would
     * be copied too often.
     */
    private static final int MERGE_RATIO = 4;
    /** {@link #MERGE_RATIO} does not apply if the two together take at most a segment's size divided by this. */
    private static final int TINY_PER_SEGMENT = 256;

    private final CleanableStore store;
    private final RewriteJobs rewriteJobs;
    private final Deque<LogSegment> chosen = new ArrayDeque<>();
    /** For each segment, the number of consecutive checks that have found it mostly dead. */
    private Map<Path, Integer> checksMostlyDead = Map.of();
    /** The segments that a rewrite could not read. They are not tried again, because a repair requires a restart. */
    private final Set<Path> damaged = new HashSet<>();

    private boolean queuesChecked;

    ReclaimPlanner(CleanableStore store, RewriteJobs rewriteJobs) {
        this.store = store;
        this.rewriteJobs = rewriteJobs;
    }

    void plan(List<Estimate> estimates) {
        long excessBytes = -store.space().maxFileBytes() / 2;
        for (Estimate each : estimates) {
            excessBytes += each.deadBytes() - (long) (MOSTLY_DEAD * (each.deadBytes() + each.liveBytes()));
        }
        var counts = new HashMap<Path, Integer>();
        boolean diskIsFull = !store.space().admits(WritePriority.PRODUCE);
        chosen.clear();
        for (Estimate each : byDeadShareDescending(estimates)) {
            boolean mostlyDead = each.deadShare() >= MOSTLY_DEAD;
            int checks =
                    mostlyDead ? checksMostlyDead.getOrDefault(each.logSegment().path(), 0) + 1 : 0;
            counts.put(each.logSegment().path(), checks);
            boolean due = each.liveBytes() == 0
                    || checks >= MAX_MOSTLY_DEAD_CHECKS
                    || (mostlyDead && excessBytes > 0 && !isOpen(each.logSegment()))
                    || (diskIsFull && each.deadShare() >= MIN_DEAD_SHARE_ON_FULL_DISK);
            if (due && hasRoomFor(each)) {
                chosen.add(each.logSegment());
                excessBytes -= (long) ((1 - MOSTLY_DEAD) * each.deadBytes());
            }
        }
        checksMostlyDead = counts;
        queuesChecked = false;
    }

    private List<Estimate> byDeadShareDescending(List<Estimate> estimates) {
        return estimates.stream()
                .filter(this::hasGarbage)
                .sorted(Comparator.comparingDouble(Estimate::deadShare).reversed())
                .toList();
    }

    private boolean hasRoomFor(Estimate estimate) {
        long nextSegmentBytes = isOpen(estimate.logSegment()) ? 2L * MappedFileQueue.PAGE_BYTES : 0;
        return estimate.liveBytes() + nextSegmentBytes <= Math.max(store.space().freeBytes(), 0);
    }

    /**
     * Whether a segment is a candidate for a rewrite. In the open segment, dead internal entries normally do not count:
     * cleaning itself appends such entries, so sealing the segment for a few of them would repeat forever.
     */
    private boolean hasGarbage(Estimate estimate) {
        if (isOpen(estimate.logSegment())) {
            return estimate.deadRecordBytes() > 0
                    || (!store.space().admits(WritePriority.PRODUCE)
                            && estimate.deadBytes() > store.space().maxFileBytes() / 4);
        }
        return (estimate.deadBytes() > 0 || estimate.logSegment() instanceof FrameSegment)
                && !damaged.contains(estimate.logSegment().path());
    }

    private boolean isOpen(LogSegment logSegment) {
        return logSegment.endPosition() > rewriteJobs.sealedEnd();
    }

    @Nullable
    CleanerJob nextJob() {
        if (!rewriteJobs.canSeal()) {
            chosen.removeIf(this::isOpen);
        }
        LogSegment next = chosen.peek();
        if (next != null) {
            return isOpen(next) ? rewriteJobs.seal() : rewrite(List.of(chosen.remove()));
        }
        List<LogSegment> neighbours = mergeable();
        if (!neighbours.isEmpty()) {
            return rewrite(neighbours);
        }
        if (!queuesChecked) {
            queuesChecked = true;
            if (store.queues()
                    .isWorthMoving(
                            store.segmentSamples().queuedEntries(),
                            store.space().freeBytes())) {
                return rewriteJobs.collectQueues();
            }
        }
        return null;
    }

    /** Discards the list of segments to rewrite. Called when a job has failed. */
    void abandonPlan() {
        chosen.clear();
    }

    private List<LogSegment> mergeable() {
        long maxBytes = Math.min(store.space().maxFileBytes(), store.space().freeBytes()) / 2;
        PackedSegment before = null;
        for (LogSegment logSegment : store.log().allSegments()) {
            PackedSegment packed = logSegment instanceof PackedSegment it && !damaged.contains(it.path()) ? it : null;
            if (before != null && packed != null) {
                long bytes = before.bytes() + packed.bytes();
                long smaller = Math.min(before.bytes(), packed.bytes());
                boolean alike = bytes - smaller <= MERGE_RATIO * smaller;
                if (bytes <= maxBytes && (alike || bytes <= store.space().maxFileBytes() / TINY_PER_SEGMENT)) {
                    return List.of(before, packed);
                }
            }
            before = packed;
        }
        return List.of();
    }

    private CleanerJob rewrite(List<LogSegment> inputs) {
        CleanerJob rewrite = rewriteJobs.rewrite(inputs, EntryFilter.NONE);
        return new CleanerJob() {
            @Override
            public boolean step(CleanerThrottle throttle) throws IOException {
                try {
                    return rewrite.step(throttle);
                } catch (DamagedFileException e) {
                    inputs.forEach(input -> damaged.add(input.path()));
                    throw e;
                }
            }

            @Override
            public void close() throws IOException {
                rewrite.close();
            }
        };
    }
}
