package io.tarry.scheduler.header;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.tarry.store.codec.Encoder;
import io.tarry.store.record.RecordCursor;
import java.nio.ByteBuffer;
import java.util.Map;

/**
 * Rewrites the headers of a delayed record, for storing it and for delivering it. A record's content is its key, value
 * and headers, laid out as {@link RecordCursor} shows.
 */
public final class DelayedContent {
    private static final byte[] UNTIL = HeaderName.DELAYED_UNTIL.text().getBytes(US_ASCII);
    private static final byte[] TIMESTAMP = HeaderName.DELAYED_TIMESTAMP.text().getBytes(US_ASCII);

    private static final byte[] ID = HeaderName.DELAYED_ID.text().getBytes(US_ASCII);

    private static final byte[] TAG = HeaderName.DELAYED_TAG.text().getBytes(US_ASCII);

    private DelayedContent() {}

    /**
     * Writes the content that is stored in a timer. It leaves out the delay headers, and any headers that an earlier
     * delivery added.
     */
    public static void writeStored(RecordCursor record, Encoder out) {
        writeWithPlainHeaders(record, 0, out);
    }

    /** Writes the content that a consumer receives, with any further headers at the end. The record may be the one that was sent or the one that was stored. */
    public static void writeDelivered(
            RecordCursor record, DeliveryHeaders added, Map<String, String> more, Encoder out) {
        writeWithPlainHeaders(record, added.count() + more.size(), out);
        writeHeaders(added, out);
        if (!more.isEmpty()) {
            more.forEach((name, value) -> writeHeader(name.getBytes(US_ASCII), UTF_8.encode(value), out));
        }
    }

    public static void writeHeaders(DeliveryHeaders added, Encoder out) {
        writeHeader(UNTIL, added.dueMs(), out);
        writeHeader(TIMESTAMP, added.producerTimestamp(), out);
        if (added.id() != null) {
            writeHeader(ID, added.id(), out);
        }
        for (int i = 0; i < added.tags().size(); i++) {
            writeHeader(TAG, added.tags().get(i), out);
        }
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
        byte[] digits = Long.toString(value).getBytes(US_ASCII);
        out.putVarlong(name.length).putRaw(name).putVarlong(digits.length).putRaw(digits);
    }

    private static void writeHeader(byte[] name, ByteBuffer value, Encoder out) {
        out.putVarlong(name.length).putRaw(name).putVarlong(value.limit()).putRaw(value, 0, value.limit());
    }
}
