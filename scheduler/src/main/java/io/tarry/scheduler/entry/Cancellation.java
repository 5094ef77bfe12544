package io.tarry.scheduler.entry;

import io.tarry.scheduler.index.Timer;
import io.tarry.store.key.KeyHashes;
import java.nio.ByteBuffer;
import org.apache.kafka.common.utils.Utils;
import org.jspecify.annotations.Nullable;

/**
 * A committed entry that may cancel a pending timer: either a cancel, or a timer with an id, which replaces the earlier
 * timer with that id.
 *
 * @param position where the entry is in the log
 * @param key a hash of the id or handle that it names, from {@link #keyOf}
 * @param id the id that it names, or null if it names a handle
 * @param timer the entry itself if it is a timer, and otherwise null
 * @param cancel the entry itself if it is a cancel, and otherwise null
 */
public record Cancellation(
        long arrival,
        long position,
        long key,
        int topic,
        @Nullable ByteBuffer id,
        @Nullable Timer timer,
        @Nullable CancelEntry cancel) {
    /** The key of a timer without an id, which cancels nothing. */
    public static final long NO_KEY = 0;

    /** Roughly the heap that a cancellation takes, apart from its id, from its append until it is resolved. */
    private static final int OVERHEAD_BYTES = 256;

    public static Cancellation of(Timer timer, ByteBuffer mappedId) {
        ByteBuffer id = ByteBuffer.wrap(Utils.toArray(mappedId));
        return new Cancellation(
                timer.arrival(), timer.position(), keyOf(timer.topic(), id), timer.topic(), id, timer, null);
    }

    public static Cancellation of(CancelEntry mapped, long position) {
        CancelEntry cancel = mapped.copy();
        ByteBuffer id = cancel.id();
        return new Cancellation(
                cancel.arrival(),
                position,
                id == null ? keyOf(cancel.handle()) : keyOf(cancel.topic(), id),
                cancel.topic(),
                id,
                null,
                cancel);
    }

    /** Returns the key of an id, which is always odd. It is a hash, so two ids can have the same key. */
    public static long keyOf(int topic, ByteBuffer id) {
        return KeyHashes.of(topic, id, id.position(), id.remaining()) | 1;
    }

    /** Returns the key of a handle, which is always even. No two handles have the same key. */
    public static long keyOf(TimerHandle handle) {
        return (handle.offset() + 1) << 8 | handle.queue() << 1;
    }

    public static int heapBytes(@Nullable ByteBuffer id) {
        return OVERHEAD_BYTES + (id == null ? 0 : id.remaining());
    }

    public int heapBytes() {
        return heapBytes(id);
    }

    /** Returns whether this entry cancels the given timer, provided that the timer was still pending. */
    public boolean names(TimerEntry entry) {
        return arrival > entry.arrival()
                && (id == null ? key == keyOf(entry.handle()) : topic == entry.topic() && id.equals(entry.id()));
    }
}
