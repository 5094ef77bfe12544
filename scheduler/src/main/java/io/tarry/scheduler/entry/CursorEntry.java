package io.tarry.scheduler.entry;

import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;
import io.tarry.store.log.format.Entry;
import io.tarry.store.log.format.EntryKind;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The body of the entry that marks the timers of one release step as done.
 *
 * <pre>
 * TOPIC_CURSORS  | { topic (4) | cursor (24) | timers (4) | bytes (8) } ... |
 * CURSOR         | cursor (24) | { topic (4) | timers (4) } ... |
 * </pre>
 *
 * A {@link EntryKind#CURSOR} has one cursor for all topics, so no topic can be held back. It is written only until the log reaches {@link
 * FeatureLevel#SCHEDULES}.
 *
 * @param shared the cursor for all topics, or null if each topic has its own
 */
public record CursorEntry(@Nullable ReleaseCursor shared, List<Released> topics) {
    /** A {@link EntryKind#CURSOR} does not say how large its timers were. */
    public static final long UNKNOWN_BYTES = -1;

    /** How many timers of a topic the step has ended, and their size in the log. */
    public record Released(int topic, ReleaseCursor cursor, int timers, long bytes) {}

    public static CursorEntry of(Entry entry) {
        Decoder in = entry.body();
        ReleaseCursor shared = entry.kind() == EntryKind.CURSOR ? ReleaseCursor.read(in) : null;
        var topics = new ArrayList<Released>();
        while (in.hasMore()) {
            topics.add(
                    shared == null
                            ? new Released(in.getInt(), ReleaseCursor.read(in), in.getInt(), in.getLong())
                            : new Released(in.getInt(), shared, in.getInt(), UNKNOWN_BYTES));
        }
        return new CursorEntry(shared, topics);
    }

    public EntryKind kind() {
        return shared == null ? EntryKind.TOPIC_CURSORS : EntryKind.CURSOR;
    }

    public ByteBuffer toBuffer() {
        var out = new Encoder();
        if (shared == null) {
            topics.forEach(each -> each.cursor()
                    .write(out.putInt(each.topic()))
                    .putInt(each.timers())
                    .putLong(each.bytes()));
        } else {
            shared.write(out);
            topics.forEach(each -> out.putInt(each.topic()).putInt(each.timers()));
        }
        return out.toBuffer();
    }
}
