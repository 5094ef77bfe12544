package io.tarry.scheduler.admin;

import java.nio.ByteBuffer;
import java.util.Optional;
import java.util.OptionalInt;

/**
 * The pending records that an operator asks about.
 *
 * @param topic a topic's number, or empty for all topics
 * @param tag if present, only the records with this tag. It needs a topic.
 * @param fromMs only the records that are due at or after this time
 * @param untilMs only the records that are due before this time
 */
public record TimerSelection(OptionalInt topic, Optional<ByteBuffer> tag, long fromMs, long untilMs) {
    public static TimerSelection of(OptionalInt topic) {
        return new TimerSelection(topic, Optional.empty(), 0, Long.MAX_VALUE);
    }

    public static TimerSelection ofTag(int topic, ByteBuffer tag) {
        return new TimerSelection(OptionalInt.of(topic), Optional.of(tag), 0, Long.MAX_VALUE);
    }

    /** Returns whether any record is left out because of its due time. */
    public boolean hasTimeRange() {
        return fromMs > 0 || untilMs < Long.MAX_VALUE;
    }
}
