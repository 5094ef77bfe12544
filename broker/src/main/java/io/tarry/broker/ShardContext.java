package io.tarry.broker;

import io.tarry.broker.cluster.NoOtherShards;
import io.tarry.broker.cluster.ShardDirectory;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/**
 * Where one shard stands among the others.
 *
 * @param localShards gives the broker of any shard that is open on this node, or null. That shard may close at any moment.
 * @param replicasOnNode how many shards share this node's heap and its rate of cleaning
 */
public record ShardContext(
        int number, ShardDirectory directory, IntFunction<@Nullable Broker> localShards, int replicasOnNode) {
    /** Returns the context of a log that is open by itself, on a single node or in a tool. */
    public static ShardContext alone(int number) {
        return new ShardContext(number, new NoOtherShards(), shard -> null, 1);
    }
}
