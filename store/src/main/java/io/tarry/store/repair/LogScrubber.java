package io.tarry.store.repair;

import io.tarry.store.env.Agent;
import io.tarry.store.env.Clock;
import io.tarry.store.env.Environment;
import io.tarry.store.file.DamagedFileException;
import io.tarry.store.file.MappingLease;
import io.tarry.store.log.CommitLog;
import io.tarry.store.log.format.LogSegment;
import io.tarry.store.monitor.ThrottledLog;
import java.io.IOException;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * Finds damage in the log of a cluster's member, and repairs it from the other nodes. It slowly verifies the whole
 * committed log again and again, so that damage is found while another copy still exists. A segment in which any reader has
 * met damage is dealt with at once. Owned by its own thread.
 */
public final class LogScrubber extends Agent {
    private static final long STEP_BYTES = 256 * 1024;
    private static final long RETRY_NS = TimeUnit.SECONDS.toNanos(2);

    /**
     * How fast to scrub.
     *
     * @param bytesPerSecond 0 turns the background scrub off, but not the repairs
     * @param intervalMs the least time from the start of one pass to the start of the next
     */
    public record Rate(long bytesPerSecond, long intervalMs) {}

    private final CommitLog log;
    private final LongSupplier committedEnd;
    private final ScrubProgress progress;
    private final Rate rate;
    private final Clock clock;
    private final SegmentRepair.Context context;
    private final Set<Long> irreparable = ConcurrentHashMap.newKeySet();

    private @Nullable SegmentRepair repair;
    private long lastSuspect = -1;
    private long repairAtNs;

    private @Nullable SegmentCheck scrub;
    private long passStartNs;
    private long scrubAtNs;

    public LogScrubber(
            CommitLog log,
            LongSupplier committedEnd,
            Supplier<List<FrameSource>> sources,
            ScrubProgress progress,
            Rate rate,
            Environment env) {
        this.log = log;
        this.committedEnd = committedEnd;
        this.progress = progress;
        this.rate = rate;
        this.clock = env.clock();
        var errors = new ThrottledLog(LoggerFactory.getLogger(LogScrubber.class), clock::monotonicNs);
        this.context = new SegmentRepair.Context(env.disk(), sources, progress, errors, this::wake);
        this.passStartNs = clock.monotonicNs();
        this.scrubAtNs = passStartNs;
        this.repairAtNs = passStartNs;
        log.onDamage(this::suspect);
    }

    private void suspect(long position) {
        if (progress.suspects.add(log.segmentAt(position).startPosition())) {
            wake();
        }
    }

    /** Returns whether there is damage that only a copy of the whole log can remove. Any thread may call this. */
    public boolean needsLogCopy() {
        return !irreparable.isEmpty();
    }

    @Override
    public long work() throws IOException {
        return Math.min(repairSome(), scrubSome());
    }

    private long repairSome() throws IOException {
        if (progress.suspects.isEmpty()) {
            return IDLE;
        }
        SegmentRepair current = repair;
        if (current == null) {
            long waitNs = repairAtNs - clock.monotonicNs();
            if (waitNs > 0) {
                return waitNs;
            }
            // Take the suspects in turn, so that one which cannot be repaired does not hold up the others.
            Long next = progress.suspects.higher(lastSuspect);
            lastSuspect = next == null ? progress.suspects.first() : next;
            if (lastSuspect >= committedEnd.getAsLong()) { // The log has been cut, or replaced by a copy.
                clearSuspect();
                return BUSY;
            }
            current = new SegmentRepair(checkOf(lastSuspect), context);
        }
        SegmentRepair.State state;
        try (var lease = new MappingLease()) {
            if (!retain(current.check().segment(), lease)) {
                repair = null;
                return BUSY;
            }
            state = current.advance();
        }
        repair = state == SegmentRepair.State.BUSY || state == SegmentRepair.State.WAITING ? current : null;
        switch (state) {
            case INTACT -> clearSuspect();
            case POSTPONED, IRREPARABLE -> {
                if (state == SegmentRepair.State.IRREPARABLE) {
                    irreparable.add(lastSuspect);
                }
                repairAtNs = clock.monotonicNs() + RETRY_NS;
            }
            case BUSY, WAITING -> {}
        }
        return state == SegmentRepair.State.WAITING ? IDLE : BUSY;
    }

    private void clearSuspect() {
        progress.suspects.remove(lastSuspect);
        irreparable.remove(lastSuspect);
    }

    private long scrubSome() {
        if (rate.bytesPerSecond() == 0) {
            return IDLE;
        }
        long nowNs = clock.monotonicNs();
        if (scrubAtNs - nowNs > 0) {
            return scrubAtNs - nowNs;
        }
        if (scrub == null && progress.position >= committedEnd.getAsLong()) {
            progress.position = 0;
            long restNs = TimeUnit.MILLISECONDS.toNanos(rate.intervalMs()) - (nowNs - passStartNs);
            passStartNs = nowNs + Math.max(restNs, 0);
            scrubAtNs = passStartNs;
            return BUSY;
        }
        SegmentCheck current = scrub == null ? checkOf(progress.position) : scrub;
        scrub = scrubStep(current) ? current : null;
        return BUSY;
    }

    /** Returns whether the segment needs another step. */
    private boolean scrubStep(SegmentCheck check) {
        try (var lease = new MappingLease()) {
            if (!retain(check.segment(), lease)) {
                return false;
            }
            long bytes = check.advance(STEP_BYTES);
            progress.scrubbedBytes.add(bytes);
            scrubAtNs = clock.monotonicNs() + TimeUnit.SECONDS.toNanos(bytes) / rate.bytesPerSecond();
            if (!check.isFinished()) {
                return true;
            }
        } catch (DamagedFileException loggedByTheRepair) {
            suspect(check.position());
        }
        progress.position = check.segment().endPosition();
        return false;
    }

    private SegmentCheck checkOf(long position) {
        return new SegmentCheck(log.segmentAt(position), committedEnd.getAsLong());
    }

    /** Returns false if cleaning has replaced the segment. The caller then starts again with the replacement. */
    private boolean retain(LogSegment segment, MappingLease lease) {
        return segment.files().stream().allMatch(lease::retain)
                && segment.equals(log.segmentAt(segment.startPosition()));
    }
}
