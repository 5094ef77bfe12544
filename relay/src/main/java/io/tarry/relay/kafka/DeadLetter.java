package io.tarry.relay.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tarry.broker.find.FoundRecord;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Why a record could not be delivered, and where it came from. The dead letter is the record as it was, with these as headers. They are named as in
 * the dead-letter topics of share groups.
 *
 * @param topic the inbox, or the topic in Tarry from which the record was being forwarded
 */
public record DeadLetter(String topic, int partition, long offset, String reason) {

    private static final String PREFIX = "__dlq.errors.";

    private static final int MAX_REASON_CHARS = 1000;

    /** More than a batch of one record takes besides its key, value and headers. */
    public static final int BATCH_OVERHEAD_BYTES = 128;

    /** A key up to this size stays on a dead letter that has had to be shortened. */
    private static final int MAX_KEPT_KEY_BYTES = 1024;

    /**
     * Returns the dead letter of a record. If that would not fit in a batch of {@code maxBatchBytes}, it leaves out the value and the record's own
     * headers, and says so in another header.
     */
    public FoundRecord of(FoundRecord original, long nowMs, int maxBatchBytes) {

        var whole = new FoundRecord(
                partition, offset, nowMs, original.key(), original.value(), concat(original.headers(), headers()));
        if (whole.weight() + BATCH_OVERHEAD_BYTES <= maxBatchBytes) {
            return whole;
        }
        return shortened(original.key(), original.contentBytes(), nowMs);
    }

    /** Returns the dead letter without the record's value and headers. */
    public FoundRecord shortened(@Nullable ByteBuffer key, long originalBytes, long nowMs) {
        return new FoundRecord(
                partition,
                offset,
                nowMs,
                key != null && key.remaining() <= MAX_KEPT_KEY_BYTES ? key : null,
                null,
                concat(headers(), List.of(header("omitted.bytes", originalBytes))));
    }

    private List<FoundRecord.Header> headers() {
        return List.of(
                header("topic", topic),
                header("partition", partition),
                header("offset", offset),
                header("message", reason.substring(0, Math.min(reason.length(), MAX_REASON_CHARS))));
    }

    private static FoundRecord.Header header(String name, Object value) {
        return new FoundRecord.Header(
                PREFIX + name, ByteBuffer.wrap(value.toString().getBytes(UTF_8)));
    }

    private static List<FoundRecord.Header> concat(List<FoundRecord.Header> first, List<FoundRecord.Header> second) {
        return Stream.concat(first.stream(), second.stream()).toList();
    }
}
