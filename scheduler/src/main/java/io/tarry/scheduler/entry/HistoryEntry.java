package io.tarry.scheduler.entry;

import io.tarry.store.codec.Checksum;
import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;
import io.tarry.store.file.DamagedFileException;
import io.tarry.store.file.MappingLease;
import io.tarry.store.log.CommitLog;
import io.tarry.store.log.format.Entry;
import io.tarry.store.log.format.EntryKind;
import io.tarry.store.log.format.Frame;
import io.tarry.store.log.format.FrameBuilder;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * The body of a {@link EntryKind#HISTORY} or {@link EntryKind#OUTCOMES} entry: some {@link HistoryEvent}s of one topic.
 *
 * <pre>
 * 0             8         16
 * | writtenAtMs | through | events | checksum (4) |
 * </pre>
 *
 * In a {@code HISTORY} entry, {@code through} is the arrival of its last event. In an {@code OUTCOMES} entry, it says that the outcomes of all
 * timers and cancels up to that arrival are in the log.
 */
public record HistoryEntry(ByteBuffer body) {
    private static final int THROUGH_AT = 8;
    private static final int EVENTS_AT = 16;

    /** The room that an entry takes in a frame, without its events. */
    public static final int OVERHEAD_BYTES = Frame.entryBytes(EVENTS_AT + Integer.BYTES);

    /** A lookup reads a whole entry for each event that it wants, so entries are kept to about a page. */
    private static final int USUAL_BYTES = 4096;

    public static HistoryEntry of(Entry entry) {
        return new HistoryEntry(entry.buffer().slice(entry.bodyAt(), entry.bodyBytes()));
    }

    /** Returns the most that an event adds to a frame, which it does if it needs an entry to itself. */
    public static int maxBytes(ByteBuffer id) {
        return OVERHEAD_BYTES + HistoryEvent.MAX_FIXED_BYTES + id.limit();
    }

    /** Adds events to a frame in as few entries as their topics allow. Only the last entry gets {@code through}. It is added even if it has no events. */
    public static void append(FrameBuilder frame, EntryKind kind, List<HistoryEvent> events, long through) {
        var out = new Encoder(Math.min(64 * (events.size() + 1), 2 * USUAL_BYTES));
        int next = 0;
        do {
            int topic = events.isEmpty() ? 0 : events.get(next).topic();
            out.truncate(0);
            out.putLong(frame.appendTimeMs()).putLong(0);
            while (next < events.size() && events.get(next).topic() == topic && out.size() < USUAL_BYTES) {
                events.get(next++).write(out);
            }
            out.backing().putLong(THROUGH_AT, next == events.size() ? through : 0);
            frame.add(kind, topic, 0, Checksum.seal(out));
        } while (next < events.size());
    }

    /** Returns the entry at a position after verifying its checksum, or null if cleaning has removed it. It is valid until the lease is closed. */
    public static @Nullable HistoryEntry read(CommitLog log, long position, MappingLease lease)
            throws DamagedFileException {
        ByteBuffer body = log.read(position, lease);
        if (body != null && Checksum.unseal(body) == null) {
            throw log.damageAt(position);
        }
        return body == null ? null : new HistoryEntry(body);
    }

    /** The time of the real clock at which the entry was appended, from which {@code delay.history.ms} counts. */
    public long writtenAtMs() {
        return body.getLong(0);
    }

    public long through() {
        return body.getLong(THROUGH_AT);
    }

    /** Returns the events, whose ids are views of the body. */
    public List<HistoryEvent> events(int topic) {
        var events = new ArrayList<HistoryEvent>();
        for (var in = new Decoder(body.slice(EVENTS_AT, body.limit() - EVENTS_AT - Integer.BYTES)); in.hasMore(); ) {
            events.add(HistoryEvent.read(topic, in));
        }
        return events;
    }

    /** Calls back with the {@linkplain TimerKeys key} of each event's id. It is much quicker than {@link #events}. */
    public void forEachIdKey(int topic, LongConsumer visitor) {
        for (int at = EVENTS_AT; at < body.limit() - Integer.BYTES; at += HistoryEvent.bytesAt(body, at)) {
            visitor.accept(TimerKeys.ofId(topic, body, at + HistoryEvent.ID_AT, HistoryEvent.idBytesAt(body, at)));
        }
    }
}
