package io.tarry.scheduler.header;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.tarry.store.codec.Encoder;
import io.tarry.store.record.RecordCursor;
import java.nio.ByteBuffer;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Rewrites the content of a record that carried a time. Content is laid out as {@link RecordCursor} draws it. */
public final class DelayedContent {
    private static final byte[] UNTIL = HeaderName.DELAYED_UNTIL.text().getBytes(US_ASCII);
    private static final byte[] TIMESTAMP = HeaderName.DELAYED_TIMESTAMP.text().getBytes(US_ASCII);

    private static final byte[] ID = HeaderName.DELAYED_ID.text().getBytes(US_ASCII);

    private DelayedContent() {}

    /** Writes the content that is held: without the producer's instructions, or the notes of an earlier delay. */
    public static void writeStored(RecordCursor record, Encoder out) {
        writeWithPlainHeaders(record, 0, out);
    }

    /** Writes the content that a consumer gets, from a record as it was sent or as it was held. */
    public static void writeDelivered(
            RecordCursor record, long dueMs, long producerTimestamp, @Nullable ByteBuffer id, Encoder out) {
        writeDelivered(record, dueMs, producerTimestamp, id, Map.of(), out);
    }

    /** The same, with more headers at the end. */
    public static void writeDelivered(
            RecordCursor record,
            long dueMs,
            long producerTimestamp,
            @Nullable ByteBuffer id,
            Map<String, String> more,
            Encoder out) {
        writeWithPlainHeaders(record, (id == null ? 2 : 3) + more.size(), out);
        writeDeliveryHeaders(dueMs, producerTimestamp, id, out);
        if (!more.isEmpty()) {
            more.forEach((name, value) -> writeHeader(name.getBytes(US_ASCII), UTF_8.encode(value), out));
        }
    }

    /** Writes the headers that every delivered record gains, and returns how many they are. */
    public static int writeDeliveryHeaders(long dueMs, long producerTimestamp, @Nullable ByteBuffer id, Encoder out) {
        writeHeader(UNTIL, dueMs, out);
        writeHeader(TIMESTAMP, producerTimestamp, out);
        if (id == null) {
            return 2;
        }
        writeHeader(ID, id, out);
        return 3;
    }

    private static void writeWithPlainHeaders(RecordCursor record, int headersToFollow, Encoder out) {
        int plain = 0;
        for (record.rewindHeaders(); record.nextHeader(); ) {
            plain += HeaderName.of(record) == HeaderName.PLAIN ? 1 : 0;
        }
        out.putRaw(record.buffer(), record.contentAt(), record.valueEnd() - record.contentAt());
        out.putVarlong(plain + headersToFollow);
        for (record.rewindHeaders(); plain > 0 && record.nextHeader(); ) {
            if (HeaderName.of(record) == HeaderName.PLAIN) {
                out.putRaw(record.buffer(), record.headerAt(), record.headerEnd() - record.headerAt());
            }
        }
    }

    private static void writeHeader(byte[] name, long value, Encoder out) {
        if (value < 0) {
            writeHeader(name, US_ASCII.encode(Long.toString(value)), out);
            return;
        }
        // Twice for each released record, so the digits go straight to their place.
        int digits = 1;
        for (long rest = value / 10; rest > 0; rest /= 10) {
            digits++;
        }
        out.putVarlong(name.length).putRaw(name).putVarlong(digits).skip(digits);
        byte[] text = out.backing().array();
        long rest = value;
        for (int at = out.size() - 1; at >= out.size() - digits; at--, rest /= 10) {
            text[at] = (byte) ('0' + rest % 10);
        }
    }

    private static void writeHeader(byte[] name, ByteBuffer value, Encoder out) {
        out.putVarlong(name.length).putRaw(name).putVarlong(value.limit()).putRaw(value, 0, value.limit());
    }
}
