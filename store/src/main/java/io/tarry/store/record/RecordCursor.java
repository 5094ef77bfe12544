package io.tarry.store.record;

import java.nio.ByteBuffer;
import org.apache.kafka.common.InvalidRecordException;

/**
 * Steps through uncompressed records without allocating, and checks every length against the bytes that are there.
 *
 * <pre>
 * record   | length | attributes | timestampDelta | offsetDelta | content
 * content  | keyLength | key | valueLength | value | headerCount | headers
 * header   | nameLength | name | valueLength | value
 * </pre>
 *
 * All but the attributes byte are zigzag varints. A length of -1 means null. Malformed input raises an {@link
 * InvalidRecordException}.
 */
public final class RecordCursor {
    /**
     * The most headers that a producer's record may have. Consumers create objects for each header, so millions would
     * fill their heap. The cursor does not enforce this limit, because a released record also has the headers that the
     * broker added.
     */
    public static final int MAX_HEADERS = 65_536;

    private static final int MAX_VARINT_BYTES = 5;
    private static final int MAX_VARLONG_BYTES = 10;

    private final ByteBuffer buffer;
    private int at;

    /** The end of the current record, beyond which nothing is read. */
    private int recordEnd;

    private int recordAt;
    private long timestampDelta;
    private int offsetDelta;
    private int contentAt;
    private int keyAt;
    private int keyBytes;
    private int valueBytes;
    private int valueEnd;
    private int headerCount;
    private int headersAt;

    private int headerAt;
    private int headerNameAt;
    private int headerNameBytes;
    private int headerValueBytes;

    /** Starts before the first of the records between the buffer's position and limit. */
    public RecordCursor(ByteBuffer records) {
        buffer = records;
        recordEnd = records.position();
    }

    /** Returns a cursor on a single record, given a buffer that contains only that record's content. */
    public static RecordCursor onContent(ByteBuffer content) {
        var cursor = new RecordCursor(content);
        cursor.at = content.position();
        cursor.recordEnd = content.limit();
        cursor.readContent();
        return cursor;
    }

    /** Moves to the next record, if any bytes are left. */
    public boolean next() {
        if (recordEnd == buffer.limit()) {
            return false;
        }
        recordAt = recordEnd;
        at = recordAt;
        recordEnd = buffer.limit();
        int length = readVarint();
        if (length <= 0 || length > recordEnd - at) {
            throw malformed("its length is " + length + " with " + (recordEnd - at) + " bytes left in the batch");
        }
        recordEnd = at + length;
        at++;
        timestampDelta = readZigzag(MAX_VARLONG_BYTES);
        offsetDelta = readVarint();
        readContent();
        return true;
    }

    private void readContent() {
        contentAt = at;
        keyBytes = skipField();
        keyAt = at - Math.max(keyBytes, 0);
        valueBytes = skipField();
        valueEnd = at;
        headerCount = readVarint();
        if (headerCount < 0) {
            throw malformed("it declares " + headerCount + " headers");
        }
        headersAt = at;
        for (int i = 0; i < headerCount; i++) {
            readHeader();
        }
        if (at != recordEnd) {
            throw malformed("its fields end " + (recordEnd - at) + " bytes before its declared length");
        }
        rewindHeaders();
    }

    /** Goes back to before the record's first header. */
    public void rewindHeaders() {
        at = headersAt;
    }

    /** Moves to the record's next header, if it has one. */
    public boolean nextHeader() {
        if (at == recordEnd) {
            return false;
        }
        readHeader();
        return true;
    }

    private void readHeader() {
        headerAt = at;
        headerNameBytes = skipField();
        if (headerNameBytes < 0) {
            throw malformed("a header has no name");
        }
        headerNameAt = at - headerNameBytes;
        headerValueBytes = skipField();
    }

    /** Skips a length and that many bytes. Returns the length, or -1 for null. */
    private int skipField() {
        int bytes = readVarint();
        if (bytes < 0) {
            return -1;
        }
        if (bytes > recordEnd - at) {
            throw malformed("a field of " + bytes + " bytes runs past its end");
        }
        at += bytes;
        return bytes;
    }

    private int readVarint() {
        long value = readZigzag(MAX_VARINT_BYTES);
        if (value != (int) value) {
            throw malformed("a number is too large");
        }
        return (int) value;
    }

    private long readZigzag(int maxBytes) {
        long raw = 0;
        for (int shift = 0; shift < maxBytes * 7 && at < recordEnd; shift += 7) {
            byte next = buffer.get(at++);
            raw |= (long) (next & 0x7f) << shift;
            if (next >= 0) {
                return (raw >>> 1) ^ -(raw & 1);
            }
        }
        throw malformed("a number is cut short or too long");
    }

    private static InvalidRecordException malformed(String problem) {
        return new InvalidRecordException("A record is malformed: " + problem + ".");
    }

    /** The buffer that all the methods ending in {@code At} and {@code End} return indexes into. */
    public ByteBuffer buffer() {
        return buffer;
    }

    public int recordAt() {
        return recordAt;
    }

    public int recordEnd() {
        return recordEnd;
    }

    public long timestampDelta() {
        return timestampDelta;
    }

    public int offsetDelta() {
        return offsetDelta;
    }

    public int contentAt() {
        return contentAt;
    }

    public int keyAt() {
        return keyAt;
    }

    /** The key's size, or -1 if it is null. */
    public int keyBytes() {
        return keyBytes;
    }

    /** The value's size, or -1 if it is null. */
    public int valueBytes() {
        return valueBytes;
    }

    public int valueEnd() {
        return valueEnd;
    }

    public int headerCount() {
        return headerCount;
    }

    public int headersAt() {
        return headersAt;
    }

    public int headerAt() {
        return headerAt;
    }

    public int headerEnd() {
        return at;
    }

    public int headerNameAt() {
        return headerNameAt;
    }

    public int headerNameBytes() {
        return headerNameBytes;
    }

    public int headerValueAt() {
        return at - Math.max(headerValueBytes, 0);
    }

    /** The size of the header's value, or -1 if it is null. */
    public int headerValueBytes() {
        return headerValueBytes;
    }
}
