package io.tarry.store.repair;

import io.tarry.store.env.Disk;
import io.tarry.store.env.IoTask;
import io.tarry.store.file.DamagedFileException;
import io.tarry.store.log.CommitLog;
import io.tarry.store.log.FrameSegment;
import io.tarry.store.log.LogReader;
import io.tarry.store.log.format.Entry;
import io.tarry.store.log.format.EntryScan;
import io.tarry.store.log.format.Frame;
import io.tarry.store.log.format.LogMark;
import io.tarry.store.log.format.LogSegment;
import io.tarry.store.log.format.StoredEntry;
import io.tarry.store.log.packed.PackedFile;
import io.tarry.store.log.packed.PackedSegment;
import io.tarry.store.log.packed.PackedSegments;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Reads the whole log of a stopped store, reports any damage, and continues after it. It changes nothing itself, but
 * gives the caller tasks that drop the damaged parts.
 */
public final class LogAudit {
    private static final int REPACK_WINDOW_ENTRIES = 64 * 1024;
    private static final long UNKNOWN = -1;

    /** Receives the entries and the damage that the audit finds. Each partition's entries arrive in order. */
    public interface Visitor {
        void entry(Entry entry) throws IOException;

        void damage(LogDamage damage);
    }

    private final CommitLog log;
    private final FramePatches patches;
    private final LogMark snapshot;
    private final long durableEnd;
    private long lastIndex;
    private long lastTerm;
    private long framePosition;

    /**
     * Creates an audit that expects valid frames up to {@code durableEnd}, and a frame boundary at the snapshot's mark.
     */
    public LogAudit(Disk disk, CommitLog log, LogMark snapshot, long durableEnd) {
        this.log = log;
        this.patches = new FramePatches(disk, log.files());
        this.snapshot = snapshot;
        this.durableEnd = durableEnd;
    }

    public void walk(Visitor visitor) throws IOException {
        for (LogSegment logSegment : log.allSegments()) {
            if (logSegment instanceof PackedSegment packed) {
                walk(packed, visitor);
                lastIndex = UNKNOWN;
            } else if (!walk((FrameSegment) logSegment, visitor)) {
                return;
            }
        }
    }

    /** Returns a task that drops the entry that is being visited. The entry must be in an ordinary segment. */
    public IoTask dropTaskFor(Entry entry) {
        long frame = framePosition;
        long body = entry.bodyPosition();
        return () -> patches.blank(frame, body);
    }

    private void walk(PackedSegment logSegment, Visitor visitor) throws IOException {
        boolean damaged = false;
        for (PackedFile part : logSegment.parts()) {
            for (EntryScan scan = part.scan(); ; ) {
                Entry entry;
                try {
                    entry = scan.next();
                } catch (DamagedFileException e) {
                    visitor.damage(new LogDamage(
                            String.valueOf(e.getMessage()), damaged ? () -> {} : () -> repack(logSegment)));
                    damaged = true;
                    continue;
                }
                if (entry == null) {
                    break;
                }
                visitor.entry(entry);
            }
        }
    }

    private void repack(PackedSegment logSegment) throws IOException {
        try (PackedSegments.Draft draft = log.packed().draft(List.of(logSegment))) {
            for (PackedFile part : logSegment.parts()) {
                EntryScan scan = part.scan();
                StoredEntry entry;
                for (int count = 1; (entry = nextIntact(scan)) != null; count++) {
                    draft.add(entry, entry.buffer(), part.equals(logSegment.keyed()));
                    if (count % REPACK_WINDOW_ENTRIES == 0) {
                        draft.endWindow();
                    }
                }
                draft.endWindow();
            }
            draft.publish();
        }
    }

    private static @Nullable StoredEntry nextIntact(EntryScan scan) {
        while (true) {
            try {
                return scan.next();
            } catch (DamagedFileException ignored) {
                // Skip the entry. The audit has already reported it.
            }
        }
    }

    /** Visits the entries of an ordinary segment. Returns whether the log continues after the segment. */
    private boolean walk(FrameSegment segment, Visitor visitor) throws IOException {
        long start = segment.startPosition();
        LogReader reader = lastIndex == UNKNOWN
                ? log.readFromSegment(start)
                : log.readFrom(new LogMark(start, lastIndex, lastTerm));
        while (reader.afterPadding() != segment.endPosition()) {
            framePosition = reader.position();
            if (reader.nextValidFrame()) {
                lastIndex = reader.frameIndex();
                lastTerm = reader.term();
                while (reader.nextEntry()) {
                    visitor.entry(reader);
                }
            } else if (framePosition >= durableEnd) {
                return false;
            } else {
                LogMark resume = passDamage(segment, framePosition, visitor);
                if (resume == null) {
                    return durableEnd > segment.endPosition();
                }
                reader = log.readFrom(resume);
            }
        }
        return true;
    }

    /**
     * Reports the damage at a position. Returns where valid frames resume in the same segment, or null if they do not.
     */
    private @Nullable LogMark passDamage(FrameSegment segment, long position, Visitor visitor) {
        LogMark resume = nextFrame(segment, position);
        IoTask drop = () -> {}; // Damage at the end of the log needs no patch: recovery truncates it.
        if (resume != null) {
            drop = () -> patches.fill(position, resume);
            lastIndex = resume.frameIndex();
        } else if (durableEnd > segment.endPosition()) {
            LogReader next = log.readFromSegment(segment.endPosition());
            boolean known = log.files().find(segment.endPosition()) != null && next.nextValidFrame();
            long before = Math.max(lastIndex, 0);
            lastIndex = known ? next.frameIndex() - 1 : before + (position == segment.startPosition() ? 1 : 0);
            var last = new LogMark(segment.endPosition(), lastIndex, lastTerm);
            drop = () -> patches.endSegment(position, last, last.frameIndex() > before);
        }
        String extent = resume == null
                ? "what it had after that"
                : "the " + (resume.position() - position) + " bytes from there";
        visitor.damage(
                new LogDamage(segment.damageAt(position).getMessage() + ", and " + extent + " cannot be read", drop));
        return resume;
    }

    private @Nullable LogMark nextFrame(FrameSegment segment, long damagePosition) {
        ByteBuffer bytes = segment.file().buffer();
        long end = Math.min(segment.endPosition() - Frame.HEADER_BYTES - Frame.PADDING_BYTES, durableEnd);
        for (long position = damagePosition + Frame.HEADER_BYTES; position < segment.endPosition(); position++) {
            if (position == snapshot.position()) {
                return snapshot;
            }
            int at = segment.file().indexOf(position);
            if (position <= end && bytes.getInt(at + Frame.TERM_AT) == 0 && bytes.getShort(at + Frame.INDEX_AT) == 0) {
                var before = new LogMark(position, bytes.getLong(at + Frame.INDEX_AT) - 1, lastTerm);
                if (before.frameIndex() > Math.max(lastIndex, 0) && startsFrames(segment, before)) {
                    return before;
                }
            }
        }
        return null;
    }

    /**
     * Whether real frames start at the mark. A record's value can look like a frame, so this also checks what follows
     * the first frame.
     */
    private boolean startsFrames(FrameSegment segment, LogMark mark) {
        LogReader reader = log.readFrom(mark);
        return reader.afterPadding() == mark.position()
                && reader.nextValidFrame()
                && (reader.position() >= durableEnd
                        || reader.position() == snapshot.position()
                        || reader.afterPadding() == segment.endPosition()
                        || reader.nextValidFrame());
    }
}
