package io.tarry.client;

import java.util.List;
import org.apache.kafka.clients.producer.ProducerRecord;

/**
 * The topic on Apache Kafka from which Tarry's relay takes delayed records and cancels.
 *
 * <pre>{@code
 * producer.send(RelayInbox.DEFAULT.address(Schedule.after(Duration.ofMinutes(30)).applyTo(timeout)));
 * }</pre>
 *
 * @param topic the broker's setting {@code relay.inbox.topic}
 */
public record RelayInbox(String topic) {
    /** The inbox {@code tarry-inbox}, which the relay uses unless it is told otherwise. */
    public static final RelayInbox DEFAULT = new RelayInbox("tarry-inbox");

    /**
     * Returns a copy of a record that goes to the inbox, and from there to the record's own topic.
     *
     * @throws IllegalArgumentException if the record names a partition, because the relay chooses that by the key
     */
    public <K, V> ProducerRecord<K, V> address(ProducerRecord<K, V> record) {
        if (record.partition() != null) {
            throw new IllegalArgumentException(
                    "The relay chooses a record's partition by its key. Leave out the partition " + record.partition()
                            + ".");
        }
        if (record.topic().equals(topic)) {
            throw new IllegalArgumentException(
                    "Give the record the topic that it is to be delivered to, and not the inbox " + topic + ".");
        }
        return new ProducerRecord<>(
                topic,
                null,
                record.timestamp(),
                record.key(),
                record.value(),
                ClientHeaders.replacing(
                        record,
                        header -> header.key().equalsIgnoreCase(ClientHeaders.DELIVER_TO),
                        List.of(ClientHeaders.text(ClientHeaders.DELIVER_TO, record.topic()))));
    }
}
