package io.tarry.client;

import java.util.List;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.header.Header;
import org.jspecify.annotations.Nullable;

/**
 * A request to drop pending records. It is sent as a record with no value, which no consumer receives. Immutable.
 *
 * <pre>{@code
 * producer.send(Cancel.id("order-17").toRecord("timeouts", "order-17"));
 * }</pre>
 */
public final class Cancel {
    private final Header header;

    private Cancel(Header header) {
        this.header = header;
    }

    /** Cancels the pending record or series with this id. If there is none, the cancel does nothing. */
    public static Cancel id(String id) {
        return new Cancel(ClientHeaders.name(ClientHeaders.CANCEL, id));
    }

    /** Cancels every pending record with this tag. */
    public static Cancel tag(String tag) {
        return new Cancel(ClientHeaders.name(ClientHeaders.CANCEL_TAG, tag));
    }

    /**
     * Returns the record to send. The cancel acts on the whole topic, whatever the key. But give it the key of the record that it cancels, because
     * with another key it can overtake that record in the producer, and so miss it.
     */
    public <K, V> ProducerRecord<K, V> toRecord(String topic, @Nullable K key) {
        return new ProducerRecord<>(topic, null, key, null, List.of(header));
    }
}
