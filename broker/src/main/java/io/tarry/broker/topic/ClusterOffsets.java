package io.tarry.broker.topic;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.tarry.broker.cluster.ShardCall;
import io.tarry.broker.cluster.ShardDirectory;
import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;
import io.tarry.store.log.format.QueueId;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;

/**
 * Reads the start and end offsets of partitions from the leaders of their shards, on shard 0. Thread-safe.
 *
 * <pre>
 * READ_OFFSETS  | count (4) | { topic (4) | partition (4) } ... |
 * answer        | { topic (4) | partition (4) | start (8) | end (8) } ... |
 * </pre>
 */
public record ClusterOffsets(Topics topics, ShardDirectory directory) {
    /** The offsets that a partition has, from {@code start} to just before {@code end}. */
    public record Bounds(long start, long end) {
        static Bounds of(Partition partition) {
            return new Bounds(partition.startOffset(), partition.endOffset());
        }
    }

    /** Never fails. The partitions of a shard that does not answer are left out. */
    public CompletableFuture<Map<QueueId, Bounds>> read(Collection<Partition> partitions) {
        var found = new ConcurrentHashMap<QueueId, Bounds>();
        var calls = new ArrayList<CompletableFuture<?>>();
        partitions.stream().collect(Collectors.groupingBy(Partition::shard)).forEach((shard, ofShard) -> {
            if (shard == topics.shard()) {
                ofShard.forEach(partition -> found.put(partition.id(), Bounds.of(partition)));
            } else {
                calls.add(directory
                        .call(
                                shard,
                                ShardCall.READ_OFFSETS,
                                new Encoder()
                                        .putList(
                                                ofShard,
                                                (out, partition) ->
                                                        partition.id().write(out)))
                        .handle((answer, failure) -> {
                            while (answer != null && answer.hasMore()) {
                                found.put(QueueId.read(answer), new Bounds(answer.getLong(), answer.getLong()));
                            }
                            return found;
                        }));
            }
        });
        return CompletableFuture.allOf(calls.toArray(CompletableFuture<?>[]::new))
                .thenApply(done -> found);
    }

    public CompletableFuture<Encoder> answer(Decoder call) {
        var answer = new Encoder();
        for (QueueId id : call.getList(QueueId::read)) {
            Partition partition = topics.find(id.topic(), id.partition());
            if (partition != null) {
                Bounds bounds = Bounds.of(partition);
                id.write(answer).putLong(bounds.start()).putLong(bounds.end());
            }
        }
        return completedFuture(answer);
    }
}
