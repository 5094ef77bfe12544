package io.tarry.broker.find;

import java.nio.ByteBuffer;

/**
 * A search for the records of a topic that have a key, in the order of their append.
 *
 * @param fromMs the lowest timestamp to find
 * @param untilMs the timestamp from which on to find nothing
 * @param after where an earlier page ended
 */
public record KeyQuery(String topic, ByteBuffer key, long fromMs, long untilMs, int limit, Cursor after) {
    public static final int MAX_LIMIT = 1000;

    /** A place in the log: a batch, and an offset from which on its records have not been returned. */
    public record Cursor(long position, long offset) {
        public static final Cursor START = new Cursor(0, 0);
    }

    /** The first page of all the records with the key. */
    public static KeyQuery of(String topic, ByteBuffer key) {
        return new KeyQuery(topic, key, Long.MIN_VALUE, Long.MAX_VALUE, MAX_LIMIT, Cursor.START);
    }
}
