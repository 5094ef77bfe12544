package io.tarry.broker.find;

import java.nio.ByteBuffer;

/**
 * A search for a topic's records with a given key, in append order.
 *
 * @param fromMs the lowest timestamp to match
 * @param untilMs the end of the timestamp range, exclusive
 * @param after where the previous page ended
 */
public record KeyQuery(String topic, ByteBuffer key, long fromMs, long untilMs, int limit, RecordPoint after) {
    public static final int MAX_LIMIT = 1000;

    /** A query for the first page of all records with the key. */
    public static KeyQuery of(String topic, ByteBuffer key) {
        return new KeyQuery(topic, key, Long.MIN_VALUE, Long.MAX_VALUE, MAX_LIMIT, RecordPoint.START);
    }
}
