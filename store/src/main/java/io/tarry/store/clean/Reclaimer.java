package io.tarry.store.clean;

import io.tarry.store.Priority;
import io.tarry.store.clean.Survey.Estimate;
import io.tarry.store.file.DamagedFileException;
import io.tarry.store.file.MappedFileQueue;
import io.tarry.store.log.PackedStretch;
import io.tarry.store.log.Segment;
import io.tarry.store.log.Stretch;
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
 * Chooses what to rewrite in order to free space. A stretch that is wholly dead goes at once. One that is mostly dead
 * often dies wholly soon after, so it is given some time, unless the log as a whole has too much garbage.
 */
final class Reclaimer {
    /** Sampling errs by some points, so this leaves a margin to the promise that half of the log is live. */
    private static final double MOSTLY_DEAD = 0.4;

    private static final double WORTH_IT_ON_A_FULL_DISK = 0.05;
    private static final int PATIENCE_CHECKS = 30;
    /** Merging a file with one this many times its size would copy the larger too often. */
    private static final int MERGE_RATIO = 4;
    /** Unless the two together are less than this part of a segment. */
    private static final int TINY_PER_SEGMENT = 256;

    private final CleanableStore store;
    private final Rewriter rewriter;
    private final Deque<Stretch> chosen = new ArrayDeque<>();
    /** For how many checks in a row each stretch has been mostly dead. */
    private Map<Path, Integer> checksMostlyDead = Map.of();
    /** Those that could not be read. Only a repair helps, and that takes a restart. */
    private final Set<Path> damaged = new HashSet<>();

    private boolean queuesLookedAt;

    Reclaimer(CleanableStore store, Rewriter rewriter) {
        this.store = store;
        this.rewriter = rewriter;
    }

    void plan(List<Estimate> estimates) {
        long excessBytes = -store.space().maxFileBytes() / 2;
        for (Estimate each : estimates) {
            excessBytes += each.deadBytes() - (long) (MOSTLY_DEAD * (each.deadBytes() + each.liveBytes()));
        }
        var counts = new HashMap<Path, Integer>();
        boolean diskIsFull = !store.space().admits(Priority.PRODUCE);
        chosen.clear();
        for (Estimate each : deadestFirst(estimates)) {
            boolean mostlyDead = each.deadShare() >= MOSTLY_DEAD;
            int checks =
                    mostlyDead ? checksMostlyDead.getOrDefault(each.stretch().path(), 0) + 1 : 0;
            counts.put(each.stretch().path(), checks);
            boolean due = each.liveBytes() == 0
                    || checks >= PATIENCE_CHECKS
                    || (mostlyDead && excessBytes > 0 && !isOpen(each.stretch()))
                    || (diskIsFull && each.deadShare() >= WORTH_IT_ON_A_FULL_DISK);
            if (due && hasRoomFor(each)) {
                chosen.add(each.stretch());
                excessBytes -= (long) ((1 - MOSTLY_DEAD) * each.deadBytes());
            }
        }
        checksMostlyDead = counts;
        queuesLookedAt = false;
    }

    private List<Estimate> deadestFirst(List<Estimate> estimates) {
        return estimates.stream()
                .filter(this::hasGarbage)
                .sorted(Comparator.comparingDouble(Estimate::deadShare).reversed())
                .toList();
    }

    private boolean hasRoomFor(Estimate estimate) {
        long nextSegmentBytes = isOpen(estimate.stretch()) ? 2L * MappedFileQueue.PAGE_BYTES : 0;
        return estimate.liveBytes() + nextSegmentBytes <= Math.max(store.space().freeBytes(), 0);
    }

    /** Cleaning leaves notes in the open segment. If a few of those were a reason to seal it, it would never end. */
    private boolean hasGarbage(Estimate estimate) {
        if (isOpen(estimate.stretch())) {
            return estimate.deadRecordBytes() > 0
                    || (!store.space().admits(Priority.PRODUCE)
                            && estimate.deadBytes() > store.space().maxFileBytes() / 4);
        }
        return (estimate.deadBytes() > 0 || estimate.stretch() instanceof Segment)
                && !damaged.contains(estimate.stretch().path());
    }

    private boolean isOpen(Stretch stretch) {
        return stretch.endPosition() > rewriter.sealedEnd();
    }

    @Nullable
    Job nextJob() {
        if (!rewriter.canSeal()) {
            chosen.removeIf(this::isOpen);
        }
        Stretch next = chosen.peek();
        if (next != null) {
            return isOpen(next) ? rewriter.seal() : rewrite(List.of(chosen.remove()));
        }
        List<Stretch> neighbours = mergeable();
        if (!neighbours.isEmpty()) {
            return rewrite(neighbours);
        }
        if (!queuesLookedAt) {
            queuesLookedAt = true;
            if (store.queues()
                    .isWorthMoving(store.census().queuedEntries(), store.space().freeBytes())) {
                return rewriter.collectQueues();
            }
        }
        return null;
    }

    /** Forgets the plan, because a job has failed. */
    void giveUp() {
        chosen.clear();
    }

    private List<Stretch> mergeable() {
        long maxBytes = Math.min(store.space().maxFileBytes(), store.space().freeBytes()) / 2;
        PackedStretch before = null;
        for (Stretch stretch : store.log().stretches()) {
            PackedStretch packed = stretch instanceof PackedStretch it && !damaged.contains(it.path()) ? it : null;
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

    private Job rewrite(List<Stretch> inputs) {
        Job rewrite = rewriter.rewrite(inputs, EntryFilter.NONE);
        return new Job() {
            @Override
            public boolean step(Pace pace) throws IOException {
                try {
                    return rewrite.step(pace);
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
