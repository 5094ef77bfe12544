package io.tarry.scheduler.entry;

import io.tarry.scheduler.index.Timer;
import io.tarry.store.key.KeyHashes;
import java.nio.ByteBuffer;
import java.util.List;

/**
 * A timer with the keys of all the names by which it can be cancelled: its handle, its id and its tags. A key is a number that stands for a
 * name. The keys of ids and tags are odd, and are hashes, so two names can have the same key. Those of handles are even and unique.
 */
@SuppressWarnings("ArrayRecordComponent") // Objects of this class are never compared.
public record TimerKeys(Timer timer, long[] keys) {
    /** No name has this key. */
    public static final long NONE = 0;

    public static TimerKeys of(TimerEntry entry, long position) {
        return new TimerKeys(entry.timer(position), keysOf(entry));
    }

    public static long[] keysOf(TimerEntry entry) {
        ByteBuffer id = entry.id();
        List<ByteBuffer> tags = entry.tags();
        var keys = new long[tags.size() + (id == null ? 1 : 2)];
        for (int i = 0; i < tags.size(); i++) {
            keys[i] = ofTag(entry.topic(), tags.get(i));
        }
        keys[tags.size()] = ofHandle(entry.handle());
        if (id != null) {
            keys[keys.length - 1] = ofId(entry.topic(), id);
        }
        return keys;
    }

    public static long ofId(int topic, ByteBuffer id) {
        return ofId(topic, id, id.position(), id.remaining());
    }

    static long ofId(int topic, ByteBuffer buffer, int at, int bytes) {
        return KeyHashes.of(topic, buffer, at, bytes) | 1;
    }

    /** Topic numbers are never negative, so a tag is hashed with another seed than any id. */
    public static long ofTag(int topic, ByteBuffer tag) {
        return ofId(~topic, tag);
    }

    public static long ofHandle(TimerHandle handle) {
        return (handle.offset() + 1) << 8 | handle.queue() << 1;
    }
}
