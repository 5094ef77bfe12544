package io.tarry.store.log.format;

import java.nio.ByteBuffer;

/**
 * An immutable {@link Entry} that, unlike a reader's view, may be kept. Its buffer contains only the body, and is valid
 * while the file is mapped.
 */
public record StoredEntry(EntryHeader header, long bodyPosition, ByteBuffer buffer) implements Entry {
    public static StoredEntry of(Entry entry) {
        return new StoredEntry(
                EntryHeader.of(entry, entry.bodyBytes()),
                entry.bodyPosition(),
                entry.buffer().slice(entry.bodyAt(), entry.bodyBytes()));
    }

    @Override
    public EntryKind kind() {
        return header.kind();
    }

    @Override
    public int topic() {
        return header.topic();
    }

    @Override
    public int partition() {
        return header.partition();
    }

    @Override
    public long frameIndex() {
        return header.frameIndex();
    }

    @Override
    public int ordinal() {
        return header.ordinal();
    }

    @Override
    public long term() {
        return header.term();
    }

    @Override
    public long appendTimeMs() {
        return header.appendTimeMs();
    }

    @Override
    public int bodyBytes() {
        return header.bodyBytes();
    }

    @Override
    public int bodyAt() {
        return 0;
    }
}
