package io.tarry.store.log.format;

import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;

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

    public static QueueId read(Decoder in) {
        return new QueueId(in.getInt(), in.getInt());
    }

    public Encoder write(Encoder out) {
        return out.putInt(topic).putInt(partition);
    }
}
