package io.tarry.replication;

import io.tarry.replication.net.Card;
import io.tarry.replication.net.Member;
import io.tarry.store.log.LogMark;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One member, as some node sees it.
 *
 * @param lagBytes how far its committed log is behind the longest that is known, or -1 if it is not running
 * @param rack empty if it has none
 * @param endpoints where clients reach it, as {@code host:port} by the name of the listener. Empty while it serves none.
 */
public record NodeStatus(
        Member member, Role role, long term, long lagBytes, String rack, Map<String, String> endpoints) {
    /** What a member is doing. */
    public enum Role {
        LEADER,
        FOLLOWER,
        /** It is copying the log, and does not vote. */
        COPYING,
        /** It is stopped, or cut off from the node that says so. */
        UNREACHABLE
    }

    static List<NodeStatus> of(List<Member> members, Map<Member, Card> cards) {
        long longest = cards.values().stream()
                .mapToLong(card -> card.committed().position())
                .max()
                .orElse(0);
        long leadersTerm = cards.values().stream()
                .filter(Card::leading)
                .mapToLong(card -> card.committed().term())
                .max()
                .orElse(-1);
        return members.stream()
                .map(member -> of(member, cards.get(member), longest, leadersTerm))
                .toList();
    }

    private static NodeStatus of(Member member, @Nullable Card card, long longest, long leadersTerm) {
        if (card == null || card.committed().equals(LogMark.START)) {
            return new NodeStatus(member, card == null ? Role.UNREACHABLE : Role.COPYING, 0, -1, "", Map.of());
        }
        long term = card.committed().term();
        Role role = card.leading() && term == leadersTerm ? Role.LEADER : Role.FOLLOWER;
        return new NodeStatus(member, role, term, longest - card.committed().position(), card.rack(), card.endpoints());
    }
}
