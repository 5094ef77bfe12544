package io.tarry.broker;

import io.tarry.broker.cluster.ShardCall;
import io.tarry.broker.cluster.ShardDirectory;
import io.tarry.broker.fetch.OffsetLookup;
import io.tarry.broker.topic.Partition;
import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;
import java.util.Comparator;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import java.util.stream.IntStream;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/** Finds the shard on this node that leads a partition, for a request that has entered any shard. Thread-safe. */
public final class PartitionRouter {
    /** A partition, as the broker of its own shard knows it. */
    public record Led(Broker broker, Partition partition) {
        /** Runs a read of the partition's files, which the shard may not close meanwhile. */
        public <T> T read(BiFunction<OffsetLookup, Partition, T> read) {
            return broker.readGuard().read(() -> read.apply(broker.offsets(), partition));
        }
    }

    private final Broker entered;
    private final ShardContext context;

    PartitionRouter(Broker entered, ShardContext context) {
        this.entered = entered;
        this.context = context;
    }

    /** Returns a shard's broker if this node has the shard open, whether or not it leads. */
    public @Nullable Broker local(int shard) {
        return shard == context.number() ? entered : context.localShards().apply(shard);
    }

    /** Throws an {@link ApiException} if there is no such partition, or this node does not lead it. */
    public Led led(String topic, int index) {
        return led(entered.topics().partition(topic, index));
    }

    /** Like the other {@code led}, for a partition that any shard has looked up. */
    public Led led(Partition named) {
        Broker owner = local(named.shard());
        Partition partition = owner == null || !owner.leadership().isLeading()
                ? null
                : owner.topics().counterpartOf(named);
        if (owner == null || partition == null) {
            throw Errors.NOT_LEADER_OR_FOLLOWER.exception();
        }
        return new Led(owner, partition);
    }

    /** Gets an id for an idempotent producer from any shard that has a leader, preferring this node. */
    public CompletableFuture<Long> allocateProducerId() {
        ShardDirectory directory = context.directory();
        if (entered.leadership().isLeading() || !directory.isSharded()) {
            return entered.producerIds().allocate();
        }
        int nodeId = entered.config().nodeId();
        int shard = IntStream.range(0, directory.layout().shardCount())
                .boxed()
                .filter(each -> directory.leaderOf(each).isPresent())
                .min(Comparator.comparing(each -> directory
                        .leaderOf(each)
                        .filter(leader -> leader.id() == nodeId)
                        .isEmpty()))
                .orElse(0);
        return directory.call(shard, ShardCall.PRODUCER_ID, new Encoder(0)).thenApply(Decoder::getLong);
    }
}
