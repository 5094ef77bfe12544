package io.tarry.server.http.api;

import io.tarry.broker.Broker;
import io.tarry.broker.cluster.ClusterMember;
import io.tarry.broker.cluster.ShardDirectory;
import io.tarry.broker.cluster.ShardLayout;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * Where one shard is, and where it should be.
 *
 * @param members its replicas as they are now
 * @param copyingNodes the nodes that are copying it or catching up, in order to become members
 */
record ShardStatus(
        int id, ShardLayout.Assignment wanted, List<ClusterMember> members, List<Integer> copyingNodes, long logBytes) {
    /** A cluster with one shard wants it wherever it is. */
    static List<ShardStatus> allOf(Broker broker) {
        ShardDirectory directory = broker.sharding().directory();
        ShardLayout layout = directory.layout();
        if (!layout.isAssigned()) {
            List<ClusterMember> members = broker.cluster().members();
            List<Integer> leaderFirst = members.stream()
                    .sorted(Comparator.comparing(member -> !member.leads()))
                    .map(ClusterMember::id)
                    .toList();
            return List.of(new ShardStatus(
                    0,
                    ShardLayout.Assignment.NONE.on(leaderFirst),
                    members,
                    List.of(),
                    broker.storeStatus().logBytes()));
        }
        return IntStream.range(0, layout.shardCount())
                .mapToObj(shard -> {
                    ShardLayout.Assignment wanted = layout.shards().get(shard);
                    List<ClusterMember> members = directory.replicasOf(shard);
                    List<Integer> copying = directory.runningNodes().values().stream()
                            .filter(node -> node.shards().contains(shard)
                                    && wanted.replicas().contains(node.id())
                                    && members.stream().noneMatch(member -> member.id() == node.id()))
                            .map(ShardDirectory.RunningNode::id)
                            .toList();
                    return new ShardStatus(shard, wanted, members, copying, directory.logBytesOf(shard));
                })
                .toList();
    }

    Optional<ClusterMember> leader() {
        return members.stream().filter(ClusterMember::leads).findAny();
    }

    List<Integer> memberIds() {
        return members.stream().map(ClusterMember::id).toList();
    }

    /** Returns whether the shard is being made, or a move or a hand-over that was asked for has yet to finish. */
    boolean isMoving() {
        int epoch = members.stream().mapToInt(ClusterMember::leaderEpoch).max().orElse(0);
        boolean awaitsHandOver = epoch <= wanted.handOverThroughEpoch()
                && leader().filter(leader -> leader.id() == wanted.replicas().get(0))
                        .isEmpty();
        return !wanted.isFounded() || awaitsHandOver || !Set.copyOf(memberIds()).equals(Set.copyOf(wanted.replicas()));
    }
}
