package io.tarry.bench.client;

/** A broker's own stock producer and consumer, on a topic of 16 partitions or queues. The consumer runs in the background. */
public interface TimerClient extends AutoCloseable {
    int PARTITIONS = 16;

    /** Receives each record's value as it reaches the application, on any thread. */
    interface Receiver {
        void received(byte[] value);
    }

    /** Starts to send a record that is due at a time. It blocks while too many are on their way. */
    void send(byte[] value, long dueMs);

    /** Waits until the broker has acknowledged every record, and throws if it has refused one. */
    void flush() throws InterruptedException;

    @Override
    void close();
}
