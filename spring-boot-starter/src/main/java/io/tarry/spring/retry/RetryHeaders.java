package io.tarry.spring.retry;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tarry.client.DelayedRecords;
import io.tarry.client.Schedule;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Locale;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.jspecify.annotations.Nullable;
import org.springframework.kafka.support.KafkaHeaders;
import org.springframework.util.DigestUtils;

/**
 * The headers of a retry. The broker replaces a record's {@code x-delayed-*} headers each time that it delays the record, so a retry carries those
 * of the first attempt under other names, and they get their own names back before a listener sees them.
 */
public final class RetryHeaders {
    public static final String ATTEMPT = "tarry-attempt";

    private static final String DELAYED = "x-delayed-";
    private static final String SAVED = "tarry-first-";
    private static final String[] FROM_BROKER = {"until", "timestamp", "id", "tag"};

    private static final int MAX_TAGS = 8;
    private static final int MAX_TAG_BYTES = 256;

    private RetryHeaders() {}

    /** Returns the number of an attempt. The header counts only in a retry topic, so a dead letter that is sent back starts afresh. */
    public static int attempt(String topic, @Nullable String header) {
        return header != null && RetryTopics.hasRetryName(topic) && header.matches("[1-9][0-9]{0,8}")
                ? Integer.parseInt(header)
                : 1;
    }

    static int attemptOf(ConsumerRecord<?, ?> record) {
        Header header = record.headers().lastHeader(ATTEMPT);
        return attempt(
                record.topic(), header == null || header.value() == null ? null : new String(header.value(), UTF_8));
    }

    /**
     * Returns the tag that the retries of an id have. They cannot have the id itself, because the retry of one occurrence of a series would then
     * replace that of another.
     */
    public static String tagOfId(String id) {
        String tag = "id:" + id;
        return tag.getBytes(UTF_8).length <= MAX_TAG_BYTES
                ? tag
                : "id:" + DigestUtils.md5DigestAsHex(id.getBytes(UTF_8));
    }

    /** Returns the schedule of a record's retry, with the tags by which a cancel finds it. */
    static Schedule scheduleOf(ConsumerRecord<?, ?> failed, Duration backOff) {
        Schedule schedule = Schedule.after(backOff);
        // A producer can write these headers too, and a tag that the broker refuses would keep the retry from being
        // sent.
        for (String tag : Stream.concat(
                        DelayedRecords.id(failed).map(RetryHeaders::tagOfId).stream(),
                        DelayedRecords.tags(failed).stream())
                .filter(tag -> tag.matches("(?s).*[^\\s\"].*")
                        && !tag.isBlank()
                        && tag.getBytes(UTF_8).length <= MAX_TAG_BYTES)
                .limit(MAX_TAGS)
                .toList()) {
            schedule = schedule.withTag(tag);
        }
        return schedule;
    }

    /** Returns the headers for the next attempt at a record. Call {@link #restore} on the record first. */
    static Headers forRetry(ConsumerRecord<?, ?> failed, int nextAttempt) {
        var headers = new RecordHeaders(failed.headers().toArray());
        for (String name : FROM_BROKER) {
            rename(headers, DELAYED + name, SAVED + name);
        }
        replace(headers, ATTEMPT, Integer.toString(nextAttempt).getBytes(UTF_8));
        return headers;
    }

    /** Gives a retry the {@code x-delayed-*} headers of its first attempt, and leaves any other record alone. */
    static void restore(ConsumerRecord<?, ?> record) {
        if (attemptOf(record) > 1) {
            for (String name : FROM_BROKER) {
                rename(record.headers(), SAVED + name, DELAYED + name);
            }
        }
    }

    /** Adds Spring's headers for where a record came from, at its first failure. Its dead letter would otherwise name the retry topic. */
    static void noteOrigin(ConsumerRecord<?, ?> record) {
        if (attemptOf(record) == 1) {
            Headers headers = record.headers();
            replace(headers, KafkaHeaders.DLT_ORIGINAL_TOPIC, record.topic().getBytes(UTF_8));
            replace(
                    headers,
                    KafkaHeaders.DLT_ORIGINAL_PARTITION,
                    ByteBuffer.allocate(Integer.BYTES)
                            .putInt(record.partition())
                            .array());
            replace(headers, KafkaHeaders.DLT_ORIGINAL_OFFSET, bytesOf(record.offset()));
            replace(headers, KafkaHeaders.DLT_ORIGINAL_TIMESTAMP, bytesOf(record.timestamp()));
            replace(
                    headers,
                    KafkaHeaders.DLT_ORIGINAL_TIMESTAMP_TYPE,
                    record.timestampType().toString().getBytes(UTF_8));
            headers.remove(KafkaHeaders.DLT_ORIGINAL_CONSUMER_GROUP).remove(ATTEMPT);
        }
    }

    /**
     * Removes the headers that ask for a delay. A record still has them if its topic does not delay, and they would then delay its dead letter, or
     * have it refused.
     */
    static void removeDelayHeaders(Headers headers) {
        for (Header header : headers.toArray()) {
            if (header.key().toLowerCase(Locale.ROOT).matches("(?s)x-delay|x-delay-.*|x-deliver-.*")) {
                headers.remove(header.key());
            }
        }
    }

    private static void replace(Headers headers, String name, byte[] value) {
        headers.remove(name).add(name, value);
    }

    private static byte[] bytesOf(long number) {
        return ByteBuffer.allocate(Long.BYTES).putLong(number).array();
    }

    private static void rename(Headers headers, String from, String to) {
        headers.remove(to);
        for (Header header : headers.toArray()) {
            if (header.key().equals(from)) {
                headers.add(to, header.value());
            }
        }
        headers.remove(from);
    }
}
