package io.tarry.broker.topic;

import io.tarry.broker.cluster.Cluster;
import io.tarry.broker.cluster.ClusterMember;
import io.tarry.broker.cluster.ShardDirectory;
import io.tarry.broker.config.CleanupPolicy;
import io.tarry.broker.producer.ActiveProducer;
import io.tarry.broker.producer.OpenTransactions;
import io.tarry.broker.producer.ProducerHistory;
import io.tarry.store.command.FunctionCommand;
import io.tarry.store.command.WriteQueue;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.errors.InvalidReplicaAssignmentException;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.common.protocol.Errors;

/** Administrative operations on single partitions. Thread-safe. */
public final class PartitionAdmin {
    /** The offset for {@link #deleteBefore} that means the high watermark. */
    public static final long END = -1;

    private final WriteQueue writes;
    private final Cluster cluster;
    private final ShardDirectory directory;

    public PartitionAdmin(WriteQueue writes, Cluster cluster, ShardDirectory directory) {
        this.directory = directory;
        this.writes = writes;
        this.cluster = cluster;
    }

    /** Deletes the records below an offset, and completes with the new start offset once that is on disk. */
    public CompletableFuture<Long> deleteBefore(Partition partition, long offset) {
        return FunctionCommand.submit(writes, Partition.START_OFFSET_ENTRY_BYTES, frame -> {
            TopicNames.checkWritable(partition.topic().name());
            if (!partition.acceptsWrites()) {
                throw Errors.UNKNOWN_TOPIC_OR_PARTITION.exception();
            }
            CleanupPolicy cleanup = partition.topic().policy().cleanup();
            if (cleanup.compacts() && !cleanup.deletes()) {
                throw new PolicyViolationException("The topic's cleanup.policy does not include delete.");
            }
            if (offset < END || offset > partition.endOffset()) {
                throw Errors.OFFSET_OUT_OF_RANGE.exception();
            }
            frame.requireFlush();
            return partition.raiseStartOffset(frame, offset == END ? partition.endOffset() : offset);
        });
    }

    /** The partition's idempotent producers that have not expired. */
    public CompletableFuture<List<ActiveProducer>> producersOf(Partition partition) {
        return FunctionCommand.submit(writes, 0, frame -> {
            OpenTransactions open = partition.producers().committedTransactions();
            return partition.producers().active(frame.appendTimeMs()).stream()
                    .map(ProducerHistory::newest)
                    .map(last -> new ActiveProducer(last, open.firstOffsetOf(last.producerId())))
                    .toList();
        });
    }

    /** Returns the ids of the nodes that a shard is on, in ascending order. */
    public List<Integer> replicasOf(int shard) {
        return directory.layout().isAssigned()
                ? directory.layout().shards().get(shard).replicas().stream()
                        .sorted()
                        .toList()
                : cluster.members().stream().map(ClusterMember::id).toList();
    }

    boolean areReplicasOf(int shard, List<Integer> nodes) {
        return nodes.stream().sorted().toList().equals(replicasOf(shard));
    }

    /** Throws unless an assignment names each replica of the partition's shard once. They all store it, so no other could be honoured. */
    public void checkReplicas(int shard, List<Integer> nodes) {
        if (!areReplicasOf(shard, nodes)) {
            throw new InvalidReplicaAssignmentException(
                    directory.isSharded()
                            ? "A partition is stored by the nodes of its shard, and shard %d is on %s. Leave the assignment out, or move the shard with 'tarry cluster move'."
                                    .formatted(shard, replicasOf(shard))
                            : "Every node stores every partition, so an assignment must name each of the nodes "
                                    + replicasOf(shard) + " once. Leave the assignment out to get that.");
        }
    }
}
