package io.tarry.protocol.api.support;

import io.tarry.broker.cluster.Cluster;
import io.tarry.broker.cluster.ClusterMember;
import io.tarry.protocol.handler.Request;
import io.tarry.protocol.listener.Listener;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/**
 * The cluster as it is presented to the clients of one listener. Every partition has the same leader and the same
 * replicas.
 *
 * @param brokers the nodes that are currently serving that listener
 * @param leader {@link Node#noNode} if there is none
 * @param replicas the leader comes first, so that tools see it as the preferred leader and do not try to elect another
 */
public record ClusterView(
        List<Node> brokers,
        Node leader,
        int leaderEpoch,
        List<Integer> replicas,
        List<Integer> inSync,
        List<Integer> offline) {

    public static ClusterView of(Cluster cluster, Request<?> request) {
        List<ClusterMember> members = cluster.members();
        var brokers = new ArrayList<Node>();
        var offline = new ArrayList<Integer>();
        Node leader = Node.noNode();
        for (ClusterMember member : members) {
            Node node = cluster.isReplicated()
                    ? nodeOf(member, request.listenerName())
                    : new Node(member.id(), request.advertisedHost(), request.advertisedPort());
            if (node == null) {
                offline.add(member.id());
            } else {
                brokers.add(node);
                leader = member.leads() ? node : leader;
            }
        }
        List<ClusterMember> leaderFirst = members.stream()
                .sorted(Comparator.comparing(member -> !member.leads()))
                .toList();
        return new ClusterView(
                brokers,
                leader,
                members.stream().mapToInt(ClusterMember::leaderEpoch).max().orElse(0),
                leaderFirst.stream().map(ClusterMember::id).toList(),
                leaderFirst.stream()
                        .filter(ClusterMember::isInSync)
                        .map(ClusterMember::id)
                        .toList(),
                offline);
    }

    private static @Nullable Node nodeOf(ClusterMember member, String listenerName) {
        String address = member.endpoints().get(listenerName);
        if (address == null) {
            return null;
        }
        Listener listener = Listener.parse(listenerName + "://" + address);
        return new Node(
                member.id(), listener.host(), listener.port(), member.rack().isEmpty() ? null : member.rack());
    }

    /** The error to report for every partition. */
    public Errors partitionError() {
        return leader.isEmpty() ? Errors.LEADER_NOT_AVAILABLE : Errors.NONE;
    }
}
