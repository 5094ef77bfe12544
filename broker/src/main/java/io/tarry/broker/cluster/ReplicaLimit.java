package io.tarry.broker.cluster;

import io.tarry.store.memory.HeapLimits;
import org.apache.kafka.common.errors.InvalidRequestException;

/**
 * Refuses a change that would give a node more replicas than its heap can carry. A shard cannot be removed, so that mistake could not be undone.
 * Every node is taken to have the heap of this one.
 */
public record ReplicaLimit(HeapLimits heap) {
    /** Checks that this many shards fit, if they are spread evenly. */
    public void checkShardCount(int shards, int nodes) {
        check((shards * Math.min(ShardLayout.REPLICAS, nodes) + nodes - 1) / nodes);
    }

    /** Checks the nodes that gain a replica. The shards of a restored backup exist already, and so are never refused. */
    public void checkChange(ShardLayout before, ShardLayout after) {
        if (before.isAssigned() || after.shardCount() > before.shardCount()) {
            after.nodes().stream()
                    .map(ShardLayout.Host::id)
                    .filter(node ->
                            after.shardsOn(node).size() > before.shardsOn(node).size())
                    .forEach(node -> check(after.shardsOn(node).size()));
        }
    }

    private void check(int replicas) {
        if (replicas > heap.maxReplicas()) {
            throw new InvalidRequestException(
                    "A node would have %d replicas, and its heap has room for %d. Add nodes first, or %s."
                            .formatted(replicas, heap.maxReplicas(), HeapLimits.RAISE_HEAP));
        }
    }
}
