package io.tarry.broker.fetch;

import io.tarry.store.queue.QueuePin;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Keeps the queue files of the shards that one response is read from in place, until it is closed. Not thread-safe. */
final class PinnedReaders implements AutoCloseable {
    private final PartitionReader own;
    private final QueuePin ownPin;
    private @Nullable Map<PartitionReader, QueuePin> others;

    /** {@code own} belongs to the shard that the request has entered, which therefore needs no guard. */
    PinnedReaders(PartitionReader own) {
        this.own = own;
        this.ownPin = own.pinQueues();
    }

    /** Returns the reader of a partition's shard, ready for use. If that shard has closed, the partition gets an error instead. */
    PartitionReader readerOf(CachedPartition partition) {
        PartitionReader reader = partition.reader();
        if (reader == null || reader.equals(own)) {
            return own;
        }
        if (others == null) {
            others = new HashMap<>();
        }
        if (!others.containsKey(reader)) {
            if (!reader.guard().tryEnter()) {
                partition.shardClosed();
                return own;
            }
            others.put(reader, reader.pinQueues());
        }
        return reader;
    }

    @Override
    public void close() {
        ownPin.close();
        if (others != null) {
            others.forEach((reader, pin) -> {
                pin.close();
                reader.guard().leave();
            });
        }
    }
}
