package io.tarry.store.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.record.internal.RecordBatch;
import org.apache.kafka.common.utils.Utils;

/**
 * A record as a consumer sees it, decoded by Kafka's own client code. Each header is {@code name=value}, or a bare
 * name.
 */
public record Received(long offset, long timestamp, String key, String value, List<String> headers) {
    /** The records of a batch, whose CRC must be right. */
    public static List<Received> decode(ByteBuffer bytes) {
        var received = new ArrayList<Received>();
        for (RecordBatch batch :
                MemoryRecords.readableRecords(bytes.duplicate()).batches()) {
            batch.ensureValid();
            for (var record : batch) {
                received.add(new Received(
                        record.offset(),
                        record.timestamp(),
                        text(record.key()),
                        text(record.value()),
                        Arrays.stream(record.headers()).map(Received::text).toList()));
            }
        }
        return received;
    }

    /** The value of the last header with this name, or null. */
    public String header(String name) {
        return headers.stream()
                .filter(header -> header.startsWith(name + "="))
                .map(header -> header.substring(name.length() + 1))
                .reduce(null, (earlier, later) -> later);
    }

    private static String text(Header header) {
        return header.value() == null ? header.key() : header.key() + "=" + new String(header.value(), UTF_8);
    }

    private static String text(ByteBuffer bytes) {
        return bytes == null ? null : Utils.utf8(bytes);
    }
}
