package io.tarry.scheduler.header;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.tarry.store.codec.Encoder;
import io.tarry.store.record.RecordCursor;

/** Rewrites the content of a record that carried a time. Content is laid out as {@link RecordCursor} draws it. */
public final class DelayedContent {
    private static final byte[] UNTIL = HeaderName.DELAYED_UNTIL.text().getBytes(US_ASCII);
    private static final byte[] TIMESTAMP = HeaderName.DELAYED_TIMESTAMP.text().getBytes(US_ASCII);

    private DelayedContent() {}

    /** Writes the content that is held: without the producer's instructions, or the notes of an earlier delay. */
    public static void writeHeld(RecordCursor record, Encoder out) {
        writeWithPlainHeaders(record, 0, out);
    }

    /** Writes the content that a consumer gets, from a record as it was sent or as it was held. */
    public static void writeDelivered(RecordCursor record, long dueMs, long producerTimestamp, Encoder out) {
        writeWithPlainHeaders(record, 2, out);
        writeHeader(UNTIL, dueMs, out);
        writeHeader(TIMESTAMP, producerTimestamp, out);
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
}
