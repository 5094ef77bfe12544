package io.tarry.broker.metadata;

import io.tarry.broker.topic.TopicCopier;
import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;
import io.tarry.store.log.format.Entry;
import io.tarry.store.log.format.EntryKind;
import io.tarry.store.log.format.Frame;
import java.nio.ByteBuffer;

/** One entry of shard 0's log that changes the metadata, and the version that it leads to. */
record MetadataChange(long version, EntryKind kind, int topic, ByteBuffer body) {
    static MetadataChange of(long version, Entry entry) {
        return new MetadataChange(
                version,
                entry.kind(),
                entry.topic(),
                new Encoder(entry.bodyBytes())
                        .putRaw(entry.buffer(), entry.bodyAt(), entry.bodyBytes())
                        .toBuffer());
    }

    static MetadataChange read(Decoder in) {
        return new MetadataChange(in.getLong(), EntryKind.of(in.getByte()), in.getInt(), in.getBytes());
    }

    void write(Encoder out) {
        out.putLong(version).putByte(kind.code()).putInt(topic).putBytes(body);
    }

    /** The most that copying the change adds to a frame. */
    int maxEntryBytes() {
        return Frame.entryBytes(body.remaining()) + TopicCopier.EXTRA_BYTES;
    }
}
