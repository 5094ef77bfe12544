package io.tarry.broker.cluster;

import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Describes each node of a cluster with several shards as if it had one replica, for the views that list nodes. */
public final class NodeSummaries {
    private NodeSummaries() {}

    public static List<ClusterMember> of(ShardDirectory directory) {
        ShardLayout layout = directory.layout();
        Map<Integer, List<ClusterMember>> replicasByNode = IntStream.range(0, layout.shardCount())
                .boxed()
                .flatMap(shard -> directory.replicasOf(shard).stream())
                .collect(Collectors.groupingBy(ClusterMember::id));
        Map<Integer, ShardDirectory.RunningNode> running = directory.runningNodes();
        int leaderId = directory.leaderOf(0).map(ClusterMember::id).orElse(-1);
        int epoch = directory.replicasOf(0).stream()
                .mapToInt(ClusterMember::leaderEpoch)
                .max()
                .orElse(0);
        return layout.nodes().stream()
                .map(node -> {
                    ShardDirectory.RunningNode report = running.get(node.id());
                    if (report == null) {
                        return new ClusterMember(
                                node.id(),
                                node.address(),
                                ClusterMember.Role.UNREACHABLE,
                                0,
                                -1,
                                node.rack(),
                                Map.of(),
                                ClusterMember.Health.UNKNOWN,
                                0);
                    }
                    List<ClusterMember> replicas = replicasByNode.getOrDefault(node.id(), List.of());
                    return new ClusterMember(
                            node.id(),
                            node.address(),
                            node.id() == leaderId ? ClusterMember.Role.LEADER : ClusterMember.Role.FOLLOWER,
                            epoch,
                            Math.max(
                                    replicas.stream()
                                            .mapToLong(ClusterMember::lagBytes)
                                            .max()
                                            .orElse(0),
                                    0),
                            report.rack(),
                            report.endpoints(),
                            replicas.stream()
                                    .map(ClusterMember::health)
                                    .filter(health -> health != ClusterMember.Health.OK)
                                    .max(Comparator.comparing(ClusterMember.Health::stopsWrites)
                                            .thenComparing(health -> health != ClusterMember.Health.UNKNOWN))
                                    .orElse(ClusterMember.Health.OK),
                            report.maxFeatureLevel());
                })
                .toList();
    }
}
