package io.tarry.relay.in;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tarry.broker.find.FoundRecord;
import io.tarry.store.codec.Encoder;
import io.tarry.store.record.RecordCursor;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * A committed record of the inbox.
 *
 * @param receivedMs the time from which a relative delay counts
 * @param content its key, value and headers, laid out as {@link RecordCursor} shows
 * @param problem null, unless this stands for a batch that could not be read. Its value is then that batch.
 */
record InboxRecord(
        long offset,
        long timestamp,
        long receivedMs,
        ByteBuffer content,
        @Nullable String problem) {

    RecordCursor cursor() {
        return RecordCursor.onContent(content);
    }

    /** Encodes a record in the layout of {@link #content}. */
    static ByteBuffer contentOf(FoundRecord record) {
        var out = new Encoder();
        putField(out, record.key());
        putField(out, record.value());
        out.putVarlong(record.headers().size());
        for (FoundRecord.Header header : record.headers()) {
            putField(out, UTF_8.encode(header.name()));
            putField(out, header.value());
        }
        return out.toBuffer();
    }

    private static void putField(Encoder out, @Nullable ByteBuffer bytes) {
        out.putVarlong(bytes == null ? -1 : bytes.remaining());
        if (bytes != null) {
            out.putRaw(bytes, bytes.position(), bytes.remaining());
        }
    }
}
