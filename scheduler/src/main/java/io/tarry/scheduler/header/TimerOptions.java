package io.tarry.scheduler.header;

import io.tarry.scheduler.rule.Series;
import java.nio.ByteBuffer;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a timer may have besides its due time and its id.
 *
 * @param expireMs how long after its due time the record may still be released
 * @param series null unless the record repeats
 */
public record TimerOptions(
        List<ByteBuffer> tags, long expireMs, @Nullable Series series) {
    public static final int MAX_TAGS = 8;
    public static final long NO_EXPIRY = Long.MAX_VALUE;
    public static final TimerOptions NONE = new TimerOptions(List.of(), NO_EXPIRY, null);

    /** Returns the last time at which a record with this due time may be released. */
    public long deadlineMs(long dueMs) {
        return expireMs > Long.MAX_VALUE - dueMs ? Long.MAX_VALUE : dueMs + expireMs;
    }

    public TimerOptions withSeries(Series next) {
        return new TimerOptions(tags, expireMs, next);
    }
}
