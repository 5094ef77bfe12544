package io.tarry.store.repair;

import io.tarry.store.env.Disk;
import io.tarry.store.file.DamagedFileException;
import io.tarry.store.log.FrameSegment;
import io.tarry.store.monitor.ThrottledLog;
import java.io.IOException;
import java.io.SyncFailedException;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Checks one suspect segment at full speed, and repairs each damaged frame from the first other node that has it intact.
 * The caller must retain the segment's files during each call. Owned by the scrubber's thread.
 */
final class SegmentRepair {
    private static final Logger LOG = LoggerFactory.getLogger(SegmentRepair.class);
    private static final long STEP_BYTES = 4 << 20;

    /** How far the repair has got. */
    enum State {
        BUSY,
        WAITING,
        INTACT,
        /** No other node could be asked, or the copy could not be written. A later attempt may work. */
        POSTPONED,
        /** The segment is packed, or the nodes that answered have no intact copy of the frame. */
        IRREPARABLE
    }

    /** What a repair needs from its surroundings. */
    record Context(
            Disk disk,
            Supplier<List<FrameSource>> sources,
            ScrubProgress progress,
            ThrottledLog errors,
            Runnable onAnswer) {}

    private final SegmentCheck check;
    private final Context context;
    private long damagedPosition = -1;
    private String damage = "";
    private Iterator<FrameSource> untried = Collections.emptyIterator();
    private boolean anyAnswered;
    private @Nullable FrameRepair frame;

    /** The node whose copy has been written and not yet verified, or -1. */
    private int copiedFrom = -1;

    SegmentRepair(SegmentCheck check, Context context) {
        this.check = check;
        this.context = context;
    }

    SegmentCheck check() {
        return check;
    }

    State advance() throws SyncFailedException {
        return frame == null ? verify() : copy(frame);
    }

    private State verify() {
        try {
            check.advance(STEP_BYTES);
            noteIfRepaired();
            return check.isFinished() ? State.INTACT : State.BUSY;
        } catch (DamagedFileException e) {
            noteIfRepaired();
            if (check.position() != damagedPosition) {
                damagedPosition = check.position();
                damage = String.valueOf(e.getMessage());
                untried = context.sources().get().iterator();
                anyAnswered = false;
            }
            return askNextNode();
        }
    }

    private void noteIfRepaired() {
        if (copiedFrom >= 0 && check.position() > damagedPosition) {
            context.progress().repairedFrames.increment();
            LOG.warn(
                    "{}. The damage has been repaired with the copy on node {}. Check this node's disk.",
                    damage,
                    copiedFrom);
        }
        copiedFrom = -1;
    }

    private State askNextNode() {
        if (check.segment() instanceof FrameSegment segment) {
            if (untried.hasNext()) {
                frame = new FrameRepair(
                        context.disk(), segment.file(), damagedPosition, untried.next(), context.onAnswer());
                return State.BUSY;
            }
            if (!anyAnswered) {
                context.errors()
                        .error("{}. The damage will be repaired when another node can be asked for its copy.", damage);
                return State.POSTPONED;
            }
        }
        context.errors()
                .error(
                        "{}. That damage cannot be repaired in place, so this node will copy the whole log from an undamaged node.",
                        damage);
        return State.IRREPARABLE;
    }

    private State copy(FrameRepair repair) throws SyncFailedException {
        FrameRepair.State state;
        try {
            state = repair.advance();
        } catch (SyncFailedException e) {
            throw e;
        } catch (IOException e) {
            context.errors().error("{}, and the repair could not be written: {}.", damage, e.getMessage());
            return State.POSTPONED;
        }
        if (state == FrameRepair.State.WAITING) {
            return State.WAITING;
        }
        frame = null;
        anyAnswered |= state != FrameRepair.State.NO_ANSWER;
        copiedFrom = state == FrameRepair.State.WRITTEN ? repair.nodeId() : -1;
        return State.BUSY;
    }
}
