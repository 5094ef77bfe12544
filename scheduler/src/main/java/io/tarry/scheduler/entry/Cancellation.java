package io.tarry.scheduler.entry;

import static java.util.Objects.requireNonNull;

import io.tarry.scheduler.index.Timer;
import java.nio.ByteBuffer;
import java.util.List;
import org.apache.kafka.common.utils.Utils;
import org.jspecify.annotations.Nullable;

/**
 * A committed entry that the resolver has to see: a cancel, or a timer with an id or a tag. A timer with an id cancels the earlier timer with
 * that id, and a timer's tags are indexed for later cancels.
 *
 * @param position where the entry is in the log
 * @param key the {@linkplain TimerKeys key} of the id, tag or handle that it cancels, or {@link TimerKeys#NONE}
 * @param id the id that it has or cancels, if any
 * @param timer the entry itself if it is a timer, and otherwise null
 * @param cancel the entry itself if it is a cancel, and otherwise null
 * @param timeMs when it took effect, or {@link #NO_HISTORY} if its outcome need not be added to the history of ids
 */
public record Cancellation(
        long arrival,
        long position,
        long key,
        int topic,
        @Nullable ByteBuffer id,
        @Nullable NamedTimer timer,
        @Nullable CancelEntry cancel,
        long timeMs) {
    public static final long NO_HISTORY = -1;

    /** Roughly the heap that a cancellation takes, apart from its id and its tags, from its append until it is resolved. */
    private static final int OVERHEAD_BYTES = 256;

    private static final int BYTES_PER_TAG = 32;

    /** What the resolver needs of a timer besides its id. See {@link TimerEntry#isContinuation}. */
    public record NamedTimer(Timer timer, List<Long> tagKeys, boolean isContinuation) {}

    /** Returns null for a timer that has neither an id nor a tag. */
    public static @Nullable Cancellation of(TimerEntry mapped, Timer timer, long timeMs) {
        ByteBuffer mappedId = mapped.id();
        List<ByteBuffer> tags = mapped.tags();
        if (mappedId == null && tags.isEmpty()) {
            return null;
        }
        ByteBuffer id = mappedId == null ? null : ByteBuffer.wrap(Utils.toArray(mappedId));
        List<Long> tagKeys = tags.isEmpty()
                ? List.of()
                : tags.stream().map(tag -> TimerKeys.ofTag(timer.topic(), tag)).toList();
        return new Cancellation(
                timer.arrival(),
                timer.position(),
                id == null ? TimerKeys.NONE : TimerKeys.ofId(timer.topic(), id),
                timer.topic(),
                id,
                new NamedTimer(timer, tagKeys, mapped.isContinuation()),
                null,
                timeMs);
    }

    public static Cancellation of(CancelEntry mapped, long position, long timeMs) {
        CancelEntry cancel = mapped.copy();
        return new Cancellation(
                cancel.arrival(), position, cancel.key(), cancel.topic(), cancel.id(), null, cancel, timeMs);
    }

    public static int heapBytes(TimerEntry timer) {
        return timer.hasExtras() ? heapBytes(timer.id(), timer.tags().size()) : 0;
    }

    public static int heapBytes(CancelEntry cancel) {
        return OVERHEAD_BYTES + cancel.nameBytes();
    }

    private static int heapBytes(@Nullable ByteBuffer id, int tags) {
        return id == null && tags == 0 ? 0 : OVERHEAD_BYTES + (id == null ? 0 : id.remaining()) + tags * BYTES_PER_TAG;
    }

    public int heapBytes() {
        return cancel != null
                ? heapBytes(cancel)
                : heapBytes(id, requireNonNull(timer).tagKeys().size());
    }

    /** Returns whether this is a timer that replaces nothing. See {@link TimerEntry#isContinuation}. */
    public boolean isContinuation() {
        return timer != null && timer.isContinuation();
    }

    /** Returns the tag that this entry cancels, or null if it cancels something else. */
    public @Nullable ByteBuffer tag() {
        return cancel == null ? null : cancel.tag();
    }

    /** Returns whether this entry cancels the given timer, provided that the timer was still pending. */
    public boolean names(TimerEntry entry) {
        if (arrival <= entry.arrival()) {
            return false;
        }
        if (id == null && tag() == null) {
            return key == TimerKeys.ofHandle(entry.handle());
        }
        return topic == entry.topic()
                && (id != null ? id.equals(entry.id()) : entry.tags().contains(tag()));
    }
}
