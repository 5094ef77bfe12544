package io.tarry.coordinator.share.state;

import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Consecutive offsets that have the same delivery state. Members mostly acquire and acknowledge whole batches, so the
 * state of a share group grows with the number of batches and not of records.
 *
 * <pre>
 * | first (8) | end (8) | state (1) | deliveries (2) | retryAtMs (8) |
 * </pre>
 *
 * @param retryAtMs before this time the records are backing off, or 0
 * @param lock set while a member has acquired the records. It is not written to the log.
 */
public record OffsetRange(
        long first,
        long end,
        State state,
        int deliveries,
        long retryAtMs,
        @Nullable Lock lock) {
    static final int BYTES = 27;

    /** What remains to be done with the records. */
    public enum State {
        /** The records must still be delivered and accepted. */
        OPEN(0),
        /** The records are finished. */
        DONE(1),
        /** The records need a dead letter, because a member rejected them. */
        REJECTED(2),
        /** The records need a dead letter, because they reached the delivery count limit. */
        EXHAUSTED(3);

        private static final List<State> BY_CODE = List.of(values());

        private final int code;

        State(int code) {
            this.code = code;
        }
    }

    /** A member's acquisition lock, which expires by the monotonic clock. */
    public record Lock(String memberId, long expiresAtNs) {}

    static OffsetRange undelivered(long first, long end) {
        return new OffsetRange(first, end, State.OPEN, 0, 0, null);
    }

    static OffsetRange done(long first, long end) {
        return new OffsetRange(first, end, State.DONE, 0, 0, null);
    }

    static OffsetRange read(Decoder in) {
        return new OffsetRange(
                in.getLong(), in.getLong(), State.BY_CODE.get(in.getByte()), in.getShort(), in.getLong(), null);
    }

    void write(Encoder out) {
        out.putLong(first)
                .putLong(end)
                .putByte(state.code)
                .putShort((short) deliveries)
                .putLong(retryAtMs);
    }

    public long records() {
        return end - first;
    }

    public OffsetRange between(long newFirst, long newEnd) {
        return new OffsetRange(newFirst, newEnd, state, deliveries, retryAtMs, lock);
    }

    OffsetRange deliveredUnder(Lock newLock) {
        return new OffsetRange(first, end, state, deliveries + 1, 0, newLock);
    }

    OffsetRange renewedAs(Lock newLock) {
        return new OffsetRange(first, end, state, deliveries, 0, newLock);
    }

    OffsetRange unlocked(State newState, long newRetryAtMs) {
        return new OffsetRange(first, end, newState, deliveries, newRetryAtMs, null);
    }

    public boolean isAcquiredBy(String memberId) {
        return lock != null && lock.memberId().equals(memberId);
    }

    boolean isContinuedBy(OffsetRange next) {
        return end == next.first
                && state == next.state
                && deliveries == next.deliveries
                && retryAtMs == next.retryAtMs
                && Objects.equals(lock, next.lock);
    }
}
