package io.tarry.store.log.format;

/** Identifies a ConsumeQueue by its topic's number and its partition. */
public record QueueId(int topic, int partition) {
    /** The id of the queue that lists this partition's aborted transactions. */
    public QueueId aborts() {
        return new QueueId(abortsOf(topic), partition);
    }

    /**
     * The topic number under which a topic's aborted transactions are queued. It is negative, so it cannot be a real
     * topic's.
     */
    public static int abortsOf(int topic) {
        return ~topic;
    }
}
