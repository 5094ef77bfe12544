package io.tarry.store.clean;

import io.tarry.store.file.DamagedFileException;
import io.tarry.store.log.format.EntrySamples;
import io.tarry.store.log.format.LogSegment;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.function.Consumer;

/** A job that estimates how many bytes of each segment are dead, by testing the segment's sampled entries. */
final class GarbageEstimator implements CleanerJob {
    /**
     * The estimated live and dead bytes of one segment.
     *
     * @param deadRecordBytes the part of the dead bytes that were producers' records, as opposed to the broker's
     *     internal entries
     */
    record Estimate(LogSegment logSegment, long liveBytes, long deadBytes, long deadRecordBytes) {
        double deadShare() {
            return liveBytes == 0 ? 1 : (double) deadBytes / (liveBytes + deadBytes);
        }
    }

    private final CleanableStore store;
    private final CleaningPolicy policy;
    private final Consumer<List<Estimate>> onEnd;
    private final Iterator<LogSegment> rest;
    private final List<Estimate> estimates = new ArrayList<>();

    GarbageEstimator(CleanableStore store, CleaningPolicy policy, Consumer<List<Estimate>> onEnd) {
        this.store = store;
        this.policy = policy;
        this.onEnd = onEnd;
        this.rest = store.log().allSegments().iterator();
    }

    @Override
    public boolean step(CleanerThrottle throttle) {
        if (rest.hasNext()) {
            estimates.add(estimate(rest.next()));
            return false;
        }
        onEnd.accept(estimates);
        return true;
    }

    private Estimate estimate(LogSegment logSegment) {
        long liveBytes = 0;
        long deadBytes = 0;
        long deadRecordBytes = 0;
        for (EntrySamples samples : store.segmentSamples().of(logSegment)) {
            EntrySamples.Grid grid = samples.grid();
            for (EntrySamples.Sample sample : grid.samples()) {
                if (isLive(logSegment, sample)) {
                    liveBytes += grid.strideBytes();
                } else {
                    deadBytes += grid.strideBytes();
                    deadRecordBytes += sample.header().kind().isProduced() ? grid.strideBytes() : 0;
                }
            }
        }
        return new Estimate(logSegment, liveBytes, deadBytes, deadRecordBytes);
    }

    private boolean isLive(LogSegment logSegment, EntrySamples.Sample sample) {
        try {
            return policy.isLive(logSegment.peek(sample));
        } catch (DamagedFileException e) {
            // Count a damaged sample as dead. If that triggers a rewrite, the rewrite reports the damage and keeps the
            // segment.
            return false;
        }
    }
}
