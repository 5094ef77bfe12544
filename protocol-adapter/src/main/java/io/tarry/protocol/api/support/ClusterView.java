package io.tarry.protocol.api.support;

import io.tarry.broker.Broker;
import io.tarry.broker.cluster.ClusterMember;
import io.tarry.broker.cluster.ShardDirectory;
import io.tarry.protocol.handler.Request;
import io.tarry.protocol.listener.Listener;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.IntFunction;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.protocol.Errors;

/** The cluster as it is presented to the clients of one listener, for the duration of one request. Not thread-safe. */
public final class ClusterView {
    /**
     * What all partitions of one shard have in common.
     *
     * @param leader {@link Node#noNode} if there is none
     * @param replicas the leader comes first, so that tools see it as the preferred leader and do not try to elect another
     */
    public record Replicas(
            Node leader, int leaderEpoch, List<Integer> replicas, List<Integer> inSync, List<Integer> offline) {
        /** The error to report for each partition. */
        public Errors partitionError() {
            return leader.isEmpty() ? Errors.LEADER_NOT_AVAILABLE : Errors.NONE;
        }
    }

    private final IntFunction<List<ClusterMember>> membersOfShard;
    private final Map<Integer, Node> brokers = new TreeMap<>();
    private final Map<Integer, Replicas> byShard = new HashMap<>();

    private ClusterView(IntFunction<List<ClusterMember>> membersOfShard) {
        this.membersOfShard = membersOfShard;
    }

    public static ClusterView of(Broker broker, Request<?> request) {
        ShardDirectory directory = broker.sharding().directory();
        if (directory.isSharded()) {
            var view = new ClusterView(directory::replicasOf);
            directory
                    .runningNodes()
                    .values()
                    .forEach(node -> view.add(node.id(), node.endpoints(), node.rack(), request));
            return view;
        }
        List<ClusterMember> members = broker.cluster().members();
        var view = new ClusterView(shard -> members);
        for (ClusterMember member : members) {
            if (broker.cluster().isReplicated()) {
                view.add(member.id(), member.endpoints(), member.rack(), request);
            } else {
                view.brokers.put(
                        member.id(), new Node(member.id(), request.advertisedHost(), request.advertisedPort()));
            }
        }
        return view;
    }

    private void add(int nodeId, Map<String, String> endpoints, String rack, Request<?> request) {
        String address = endpoints.get(request.listenerName());
        if (address != null) {
            Listener listener = Listener.parse(request.listenerName() + "://" + address);
            brokers.put(nodeId, new Node(nodeId, listener.host(), listener.port(), rack.isEmpty() ? null : rack));
        }
    }

    /** The nodes that are currently serving the listener. */
    public Collection<Node> brokers() {
        return brokers.values();
    }

    /** The leader of shard 0, which also coordinates all groups and transactions, or {@link Node#noNode}. */
    public Node controller() {
        return ofShard(0).leader();
    }

    public Replicas ofShard(int shard) {
        return byShard.computeIfAbsent(shard, first -> describe(membersOfShard.apply(shard)));
    }

    private Replicas describe(List<ClusterMember> members) {
        List<ClusterMember> leaderFirst = members.stream()
                .sorted(Comparator.comparing(member -> !member.leads()))
                .toList();
        return new Replicas(
                members.stream()
                        .filter(ClusterMember::leads)
                        .findAny()
                        .map(leader -> brokers.get(leader.id()))
                        .orElse(Node.noNode()),
                members.stream().mapToInt(ClusterMember::leaderEpoch).max().orElse(0),
                leaderFirst.stream().map(ClusterMember::id).toList(),
                leaderFirst.stream()
                        .filter(ClusterMember::isInSync)
                        .map(ClusterMember::id)
                        .toList(),
                members.stream()
                        .map(ClusterMember::id)
                        .filter(id -> !brokers.containsKey(id))
                        .toList());
    }
}
