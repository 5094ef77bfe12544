package io.tarry.broker.txn;

import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;
import io.tarry.store.log.format.Entry;
import io.tarry.store.log.format.EntryKind;
import io.tarry.store.log.format.Frame;
import io.tarry.store.log.format.FrameBuilder;

/**
 * Commits or aborts the offsets that a producer has sent in its transaction, for all groups. The body of an
 * {@link EntryKind#OFFSETS_MARKER} entry is these fields in order.
 */
public record OffsetsMarker(long producerId, boolean commits) {
    public static final int ENTRY_BYTES = Frame.entryBytes(Long.BYTES + 1);

    public static OffsetsMarker of(Entry entry) {
        Decoder in = entry.body();
        return new OffsetsMarker(in.getLong(), in.getByte() != 0);
    }

    public void appendTo(FrameBuilder frame) {
        frame.add(
                EntryKind.OFFSETS_MARKER,
                0,
                0,
                new Encoder().putLong(producerId).putByte(commits ? 1 : 0).toBuffer());
    }
}
