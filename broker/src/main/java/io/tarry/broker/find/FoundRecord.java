package io.tarry.broker.find;

import io.tarry.store.record.RecordCursor;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.common.utils.Utils;
import org.jspecify.annotations.Nullable;

/** A record, copied out of the log. A null key, value or header value stays null. */
public record FoundRecord(
        int partition,
        long offset,
        long timestamp,
        @Nullable ByteBuffer key,
        @Nullable ByteBuffer value,
        List<Header> headers) {
    /**
     * The heap overhead of a header, as objects and then as JSON, expressed as the equivalent number of value bytes.
     */
    private static final int BYTES_PER_HEADER = 64;

    /** One of a record's headers. */
    public record Header(String name, @Nullable ByteBuffer value) {}

    /** Copies the cursor's record. */
    public static FoundRecord of(int partition, long offset, long timestamp, RecordCursor record) {
        ByteBuffer source = record.buffer();
        var headers = new ArrayList<Header>(record.headerCount());
        for (record.rewindHeaders(); record.nextHeader(); ) {
            headers.add(new Header(
                    Utils.utf8(source, record.headerNameAt(), record.headerNameBytes()),
                    copy(source, record.headerValueAt(), record.headerValueBytes())));
        }
        return new FoundRecord(
                partition,
                offset,
                timestamp,
                copy(source, record.keyAt(), record.keyBytes()),
                copy(source, record.valueEnd() - record.valueBytes(), record.valueBytes()),
                headers);
    }

    /** The size of the cursor's record, with an allowance for each header. Pages of records are limited by this. */
    public static long weightOf(RecordCursor record) {
        return record.recordEnd() - record.contentAt() + (long) BYTES_PER_HEADER * record.headerCount();
    }

    /** The size of this record, with the same allowance for each header as {@link #weightOf}. */
    public long weight() {
        return contentBytes() + (long) BYTES_PER_HEADER * headers.size();
    }

    /** The size of its key, value and headers. */
    public long contentBytes() {
        long bytes = sizeOf(key) + sizeOf(value);
        for (Header header : headers) {
            bytes += header.name().length() + sizeOf(header.value());
        }
        return bytes;
    }

    private static long sizeOf(@Nullable ByteBuffer bytes) {
        return bytes == null ? 0 : bytes.remaining();
    }

    private static @Nullable ByteBuffer copy(ByteBuffer source, int at, int bytes) {
        return bytes < 0 ? null : ByteBuffer.allocate(bytes).put(0, source, at, bytes);
    }
}
