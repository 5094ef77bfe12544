package io.tarry.replication;

import io.tarry.replication.net.ClusterNetwork;
import io.tarry.replication.net.NodeReport;
import io.tarry.replication.net.Peers;
import io.tarry.replication.net.ShardNetwork;
import io.tarry.replication.net.Voter;
import io.tarry.store.env.Clock;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * What one replica needs to know of the node that it is on.
 *
 * @param assignment gives the shard's current assignment. It is empty while the cluster has one shard, which every node then holds.
 * @param onReport is given the source of the replica's report whenever that changes, and an empty one when the replica closes
 */
public record ReplicaContext(
        int shard,
        ClusterConfig config,
        ClusterNetwork network,
        Supplier<Optional<ReplicaAssignment>> assignment,
        Consumer<Optional<Supplier<NodeReport>>> onReport) {
    /** Returns the nodes among which to look for the shard's members. */
    List<Voter> contacts() {
        return assignment.get().map(ReplicaAssignment::replicas).orElse(shard == 0 ? config.voters() : List.of());
    }

    /** Returns whether the layout of the shards is known, and gives this one to other nodes than this. */
    boolean excludes(int nodeId) {
        return assignment.get().filter(wanted -> !wanted.includes(nodeId)).isPresent();
    }

    Peers newPeers(ShardNetwork connections, Clock clock) {
        return new Peers(
                connections,
                clock,
                config.electionTimeoutMs(),
                () -> shard == 0 && assignment.get().isEmpty());
    }
}
