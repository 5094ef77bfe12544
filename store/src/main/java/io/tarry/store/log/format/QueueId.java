package io.tarry.store.log.format;

/** Names a queue by its topic's number and its partition. */
public record QueueId(int topic, int partition) {
    /** The queue of the partition's aborted transactions. */
    public QueueId aborts() {
        return new QueueId(abortsOf(topic), partition);
    }

    /** Topic numbers are not negative, which leaves those for the queues of aborts. */
    public static int abortsOf(int topic) {
        return ~topic;
    }
}
