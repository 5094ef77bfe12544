package io.tarry.store.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.internals.RecordHeader;
import org.apache.kafka.common.record.internal.SimpleRecord;

/** A record to send. Immutable. Text is UTF-8, and a null key, value or header value stays null. */
public record Message(String key, String value, List<Header> headers, long timestamp) {
    public static Message message(String value) {
        return new Message(null, value, List.of(), ManualClock.START_MS);
    }

    /** A record with an {@code x-delay} header. */
    public static Message delayed(String value, String delay) {
        return message(value).withHeader("x-delay", delay);
    }

    public Message withKey(String newKey) {
        return new Message(newKey, value, headers, timestamp);
    }

    public Message withTimestamp(long newTimestamp) {
        return new Message(key, value, headers, newTimestamp);
    }

    public Message withHeader(String name, String text) {
        return withBinaryHeader(name, bytes(text));
    }

    public Message withBinaryHeader(String name, byte[] bytes) {
        var more = new ArrayList<>(headers);
        more.add(new RecordHeader(name, bytes));
        return new Message(key, value, List.copyOf(more), timestamp);
    }

    SimpleRecord toRecord() {
        return new SimpleRecord(timestamp, bytes(key), bytes(value), headers.toArray(Header[]::new));
    }

    private static byte[] bytes(String text) {
        return text == null ? null : text.getBytes(UTF_8);
    }
}
