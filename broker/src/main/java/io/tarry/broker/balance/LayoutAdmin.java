package io.tarry.broker.balance;

import io.tarry.broker.cluster.ShardDirectory;
import io.tarry.broker.cluster.ShardLayout;
import io.tarry.broker.config.BrokerConfig;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.UnaryOperator;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.errors.InvalidRequestException;
import org.apache.kafka.common.errors.PolicyViolationException;

/**
 * Changes the layout at the request of an operator or of a new node, on the leader of shard 0. A future completes when the new layout has committed,
 * which is before any replica has moved. It fails with an {@link ApiException} if the change is refused. Thread-safe.
 */
public record LayoutAdmin(LayoutWriter writer, ShardDirectory directory) {
    private static final int MAX_RACK_CHARS = 128;

    /** Lists a node, or updates its rack. It gets no replica until the cluster is balanced. */
    public CompletableFuture<ShardLayout> register(ShardLayout.Host node) {
        return change(layout -> {
            Optional<ShardLayout.Host> known = layout.node(node.id());
            if (layout.nodes().stream()
                    .anyMatch(other ->
                            (other.id() == node.id()) != other.address().equals(node.address()))) {
                throw new InvalidRequestException(
                        "Another node has that id or that address. Remove it first, with 'tarry cluster remove'.");
            }
            if (known.isEmpty() && layout.nodes().size() >= ShardLayout.MAX_NODES) {
                throw new PolicyViolationException("A cluster has at most " + ShardLayout.MAX_NODES + " nodes.");
            }
            if (node.rack().length() > MAX_RACK_CHARS) {
                throw new InvalidRequestException(
                        "A rack's name may have " + MAX_RACK_CHARS + " characters. Shorten broker.rack.");
            }
            return layout.withNode(new ShardLayout.Host(
                    node.id(),
                    node.address(),
                    node.rack(),
                    known.filter(ShardLayout.Host::isDraining).isPresent()));
        });
    }

    /** Returns the layout that {@link #balance} would ask for now. */
    public ShardLayout planBalance() {
        return balanced(requireAssigned(writer.committed()));
    }

    /** Evens out the replicas and the leaders among the running nodes. */
    public CompletableFuture<ShardLayout> balance() {
        return change(this::balanced);
    }

    private ShardLayout balanced(ShardLayout layout) {
        ShardLayout after = new ShardPlanner(layout, directory.runningNodes().keySet())
                .balance()
                .result();
        for (int shard = 0; shard < after.shardCount(); shard++) {
            after = withHandOver(after, shard);
        }
        return after;
    }

    /** Asks a shard's present leader to hand over, unless it is the preferred one. */
    private ShardLayout withHandOver(ShardLayout layout, int shard) {
        ShardLayout.Assignment wanted = layout.shards().get(shard);
        return directory
                .leaderOf(shard)
                .filter(leader -> leader.id() != wanted.replicas().get(0))
                .map(leader -> layout.withShard(
                        shard, new ShardLayout.Assignment(wanted.replicas(), wanted.founderId(), leader.leaderEpoch())))
                .orElse(layout);
    }

    /** Moves one replica. If its node was the preferred leader, the new one is. */
    public CompletableFuture<ShardLayout> move(int shard, int from, int to) {
        return change(layout -> {
            if (shard < 0 || shard >= layout.shardCount()) {
                throw new InvalidRequestException(
                        "The cluster has the shards 0 to %d. Name one of those.".formatted(layout.shardCount() - 1));
            }
            ShardLayout.Assignment wanted = layout.shards().get(shard);
            if (!wanted.replicas().contains(from) || wanted.replicas().contains(to)) {
                throw new InvalidRequestException(
                        "Shard %d is on the nodes %s. Move it from one of those to another node."
                                .formatted(shard, wanted.replicas()));
            }
            if (requireNode(layout, to).isDraining()
                    || !directory.runningNodes().containsKey(to)) {
                throw new InvalidRequestException(
                        "Node " + to + " is being removed, or is not running. Start it, or choose another.");
            }
            return layout.withShard(
                    shard,
                    wanted.on(wanted.replicas().stream()
                            .map(node -> node == from ? to : node)
                            .toList()));
        });
    }

    /** Moves all of a node's replicas to other nodes. {@link ShardController} takes the node off the list when they have gone. */
    public CompletableFuture<ShardLayout> drain(int nodeId) {
        return change(layout -> {
            ShardLayout.Host node = requireNode(layout, nodeId);
            ShardLayout draining =
                    layout.withNode(new ShardLayout.Host(nodeId, node.address(), node.rack(), /* isDraining= */ true));
            long remaining = draining.nodes().stream()
                    .filter(other -> !other.isDraining())
                    .count();
            if (remaining == 0) {
                throw new InvalidRequestException("Node " + nodeId + " is the last node. Add another first.");
            }
            Set<Integer> running = directory.runningNodes().keySet();
            ShardLayout after = new ShardPlanner(draining, running).drain().result();
            for (int shard : layout.shardsOn(nodeId)) {
                List<Integer> replicas = after.shards().get(shard).replicas();
                long needed = Math.min(layout.shards().get(shard).replicas().size(), remaining);
                if (replicas.size() < needed
                        || replicas.stream().filter(running::contains).count() <= replicas.size() / 2) {
                    throw new InvalidRequestException(
                            "Without node %d, too few nodes would be running for shard %d. Start the others, or remove those first."
                                    .formatted(nodeId, shard));
                }
            }
            return after;
        });
    }

    private static ShardLayout.Host requireNode(ShardLayout layout, int nodeId) {
        return layout.node(nodeId)
                .orElseThrow(() -> new InvalidRequestException(
                        "Node " + nodeId + " is not a member. 'tarry cluster status' lists those that are."));
    }

    private CompletableFuture<ShardLayout> change(UnaryOperator<ShardLayout> change) {
        return writer.change(layout -> change.apply(requireAssigned(layout)));
    }

    private static ShardLayout requireAssigned(ShardLayout layout) {
        if (!layout.isAssigned()) {
            throw new InvalidRequestException(
                    "Every node holds the cluster's one shard, so there is nothing to move. To spread the load, raise "
                            + BrokerConfig.CLUSTER_SHARDS + ".");
        }
        return layout;
    }
}
