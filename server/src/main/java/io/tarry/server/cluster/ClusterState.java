package io.tarry.server.cluster;

import static java.util.Objects.requireNonNull;

import io.tarry.broker.cluster.ClusterMember;
import io.tarry.broker.cluster.ShardDirectory;
import io.tarry.broker.cluster.ShardLayout;
import io.tarry.replication.NodeStatus;
import io.tarry.replication.net.HostReport;
import io.tarry.replication.net.NodeReport;
import io.tarry.replication.net.Voter;
import io.tarry.store.log.format.Frame;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** Who holds and leads each shard, worked out from the nodes' reports at one moment. Immutable. */
final class ClusterState {
    private final ShardLayout layout;
    private final long takenAtNs;
    private final Map<Integer, ShardDirectory.RunningNode> runningNodes = new TreeMap<>();
    private final Map<Integer, List<ClusterMember>> replicasByShard = new HashMap<>();
    private final Map<Integer, Long> logBytesByShard = new HashMap<>();

    /** {@code reports} has the report of each running node, this one included, by its id. */
    ClusterState(ShardLayout layout, Map<Integer, HostReport> reports, long takenAtNs) {
        this.layout = layout;
        this.takenAtNs = takenAtNs;
        var reportsByShard = new HashMap<Integer, Map<Integer, NodeReport>>();
        reports.forEach((id, report) -> {
            runningNodes.put(
                    id,
                    new ShardDirectory.RunningNode(
                            id,
                            report.rack(),
                            report.endpoints(),
                            report.maxFeatureLevel(),
                            report.replicas().keySet()));
            report.replicas()
                    .forEach((shard, replica) -> reportsByShard
                            .computeIfAbsent(shard, first -> new HashMap<>())
                            .put(id, replica));
        });
        for (int shard = 0; shard < layout.shardCount(); shard++) {
            add(shard, reportsByShard.getOrDefault(shard, Map.of()));
        }
    }

    /** The members are those that the most advanced replica knows of. If no replica is running, they are taken from the layout. */
    private void add(int shard, Map<Integer, NodeReport> reportsByNode) {
        Optional<NodeReport> newest = reportsByNode.values().stream()
                .filter(NodeReport::isRunning)
                .max(Comparator.comparingLong(
                                (NodeReport report) -> report.committed().term())
                        .thenComparingLong(report -> report.committed().position()));
        List<Voter> members = newest.map(NodeReport::members)
                .orElseGet(() -> votersOf(layout, shard).stream().sorted().toList());
        Map<Voter, NodeReport> ofMembers = members.stream()
                .filter(member -> reportsByNode.containsKey(member.id()))
                .collect(Collectors.toMap(member -> member, member -> requireNonNull(reportsByNode.get(member.id()))));
        replicasByShard.put(
                shard,
                NodeStatus.of(members, ofMembers).stream()
                        .map(ClusterState::toMember)
                        .toList());
        logBytesByShard.put(shard, newest.map(NodeReport::logBytes).orElse(0L));
    }

    /** Returns the nodes that a shard should be on, with the preferred leader first. */
    static List<Voter> votersOf(ShardLayout layout, int shard) {
        return layout.shards().get(shard).replicas().stream()
                .map(id -> toVoter(layout.node(id).orElseThrow()))
                .toList();
    }

    static Voter toVoter(ShardLayout.Host node) {
        return Voter.parse(node.id() + "@" + node.address());
    }

    static ClusterMember toMember(NodeStatus status) {
        return new ClusterMember(
                status.member().id(),
                status.member().address(),
                ClusterMember.Role.valueOf(status.role().name()),
                Frame.leaderEpoch(status.term()),
                status.lagBytes(),
                status.rack(),
                status.endpoints(),
                ClusterMember.Health.valueOf(status.health().name()),
                status.maxFeatureLevel());
    }

    ShardLayout layout() {
        return layout;
    }

    long takenAtNs() {
        return takenAtNs;
    }

    Map<Integer, ShardDirectory.RunningNode> runningNodes() {
        return Collections.unmodifiableMap(runningNodes);
    }

    List<ClusterMember> replicasOf(int shard) {
        return replicasByShard.getOrDefault(shard, List.of());
    }

    long logBytesOf(int shard) {
        return logBytesByShard.getOrDefault(shard, 0L);
    }

    boolean hasAnyLeader() {
        return replicasByShard.values().stream().flatMap(List::stream).anyMatch(ClusterMember::leads);
    }
}
