package io.tarry.replication;

import io.tarry.replication.net.NodeHealth;
import io.tarry.replication.net.NodeReport;
import io.tarry.replication.net.Voter;
import io.tarry.store.log.format.LogMark;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The state of one member, as seen by the node that reports it.
 *
 * @param lagBytes how far its committed log is behind the longest that is known, or -1 if it is not running
 * @param rack its rack, or the empty string
 * @param endpoints where clients reach it, as {@code host:port} by the name of the listener. It is empty while the
 *     member serves no clients.
 * @param maxFeatureLevel the highest feature level that it allows, or 0 if it is unreachable
 */
public record NodeStatus(
        Voter member,
        Role role,
        long term,
        long lagBytes,
        String rack,
        Map<String, String> endpoints,
        NodeHealth health,
        int maxFeatureLevel) {
    /** What a member is doing. */
    public enum Role {
        LEADER,
        FOLLOWER,
        /** The member is copying the log, and does not vote. */
        COPYING,
        /** The member is stopped, or cannot be reached from the node that reports this. */
        UNREACHABLE
    }

    public static List<NodeStatus> of(List<Voter> members, Map<Voter, NodeReport> reports) {
        long longest = reports.values().stream()
                .mapToLong(report -> report.committed().position())
                .max()
                .orElse(0);
        long leadersTerm = reports.values().stream()
                .filter(NodeReport::leading)
                .mapToLong(report -> report.committed().term())
                .max()
                .orElse(-1);
        return members.stream()
                .map(member -> of(member, reports.get(member), longest, leadersTerm))
                .toList();
    }

    private static NodeStatus of(Voter member, @Nullable NodeReport report, long longest, long leadersTerm) {
        if (report == null || report.committed().equals(LogMark.START)) {
            return new NodeStatus(
                    member,
                    report == null ? Role.UNREACHABLE : Role.COPYING,
                    0,
                    -1,
                    "",
                    Map.of(),
                    NodeHealth.UNKNOWN,
                    report == null ? 0 : report.maxFeatureLevel());
        }
        long term = report.committed().term();
        Role role = report.leading() && term == leadersTerm ? Role.LEADER : Role.FOLLOWER;
        return new NodeStatus(
                member,
                role,
                term,
                longest - report.committed().position(),
                report.rack(),
                report.endpoints(),
                report.health(),
                report.maxFeatureLevel());
    }
}
