package io.tarry.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.stream.StreamSupport;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.header.Header;

/** Reads what the broker adds to a record that it has delayed. For a record that was not delayed, every result is empty. */
public final class DelayedRecords {
    private DelayedRecords() {}

    /**
     * Returns when the record was due.
     *
     * @throws IllegalArgumentException if a producer has put something else than a time into the header {@code x-delayed-until}
     */
    public static Optional<Instant> dueTime(ConsumerRecord<?, ?> record) {
        return last(record, ClientHeaders.DELAYED_UNTIL).map(text -> {
            try {
                return Instant.ofEpochMilli(Long.parseLong(text));
            } catch (NumberFormatException e) {
                throw new IllegalArgumentException(
                        "The header %s of %s-%d at offset %d is not epoch milliseconds as text, so Tarry did not write it."
                                .formatted(
                                        ClientHeaders.DELAYED_UNTIL,
                                        record.topic(),
                                        record.partition(),
                                        record.offset()),
                        e);
            }
        });
    }

    /** Returns the id under which the record was scheduled. */
    public static Optional<String> id(ConsumerRecord<?, ?> record) {
        return last(record, ClientHeaders.DELAYED_ID);
    }

    /** Returns the tags with which the record was scheduled. */
    public static List<String> tags(ConsumerRecord<?, ?> record) {
        return StreamSupport.stream(
                        record.headers().headers(ClientHeaders.DELAYED_TAG).spliterator(), false)
                .filter(header -> header.value() != null)
                .map(DelayedRecords::text)
                .toList();
    }

    /**
     * Returns how long after its due time the broker delivered the record. It is negative if an operator released the record early. It does not
     * include the consumer's own lag, for which you compare {@link #dueTime} with your clock.
     */
    public static Optional<Duration> lateness(ConsumerRecord<?, ?> record) {
        return dueTime(record).map(due -> Duration.between(due, Instant.ofEpochMilli(record.timestamp())));
    }

    private static Optional<String> last(ConsumerRecord<?, ?> record, String name) {
        return Optional.ofNullable(record.headers().lastHeader(name))
                .filter(header -> header.value() != null)
                .map(DelayedRecords::text);
    }

    static String text(Header header) {
        return new String(header.value(), UTF_8);
    }
}
