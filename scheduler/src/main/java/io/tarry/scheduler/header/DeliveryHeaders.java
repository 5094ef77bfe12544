package io.tarry.scheduler.header;

import java.nio.ByteBuffer;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The values of the headers that a record gains when it is delivered. */
public record DeliveryHeaders(
        long dueMs, long producerTimestamp, @Nullable ByteBuffer id, List<ByteBuffer> tags) {
    /** The most that a tag's header takes besides the tag. */
    public static final int TAG_OVERHEAD_BYTES = 16;

    public int count() {
        return (id == null ? 2 : 3) + tags.size();
    }
}
