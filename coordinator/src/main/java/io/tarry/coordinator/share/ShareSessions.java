package io.tarry.coordinator.share;

import io.tarry.coordinator.share.state.ShareMemory;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletionStage;
import java.util.function.Consumer;
import org.apache.kafka.common.errors.ShareSessionLimitReachedException;
import org.apache.kafka.common.protocol.Errors;

/** The open share sessions. One ends when its member closes it, or with the connection that opened it. Thread-safe. */
public final class ShareSessions {
    private record Member(String groupId, String memberId) {}

    private record Open(ShareSession session, CompletionStage<?> connection, Consumer<ShareSession> onLost) {}

    private final int maxSessions;

    private final Map<Member, Open> byMember = new HashMap<>();

    /** Each is watched once, however many sessions come and go on it. */
    private final Set<CompletionStage<?>> connections = new HashSet<>();

    public ShareSessions(int maxSessions) {
        this.maxSessions = maxSessions;
    }

    /**
     * Opens the member's session, or starts it again.
     *
     * @param connection completes when the client has gone
     * @param onLost hears of the session if that happens while it is open
     */
    synchronized ShareSession open(
            ShareRequest request, CompletionStage<?> connection, ShareMemory memory, Consumer<ShareSession> onLost) {
        var member = new Member(request.groupId(), request.memberId());
        Open before = byMember.get(member);
        if (before == null && byMember.size() >= maxSessions) {
            throw new ShareSessionLimitReachedException(
                    "The broker has its group.share.max.share.sessions of %d. Close some workers, or raise that setting."
                            .formatted(maxSessions));
        }
        ShareSession session =
                before == null ? new ShareSession(request.groupId(), request.memberId(), memory) : before.session();
        session.restart();
        byMember.put(member, new Open(session, connection, onLost));
        if (connections.add(connection)) {
            var unused = connection.thenRun(
                    () -> removeAllOn(connection).forEach(lost -> lost.onLost().accept(lost.session())));
        }
        return session;
    }

    /** Finds the session of a request that does not open one, and counts the request or ends the session. */
    synchronized ShareSession resume(ShareRequest request) {
        var member = new Member(request.groupId(), request.memberId());
        Open open = request.closesSession() ? byMember.remove(member) : byMember.get(member);
        if (open == null) {
            throw Errors.SHARE_SESSION_NOT_FOUND.exception();
        }
        if (request.closesSession()) {
            open.session().close();
        } else {
            open.session().advance(request.epoch());
        }
        return open.session();
    }

    private synchronized List<Open> removeAllOn(CompletionStage<?> connection) {
        connections.remove(connection);
        List<Open> lost = byMember.values().stream()
                .filter(open -> open.connection().equals(connection))
                .toList();
        for (Open open : lost) {
            byMember.remove(new Member(open.session().groupId(), open.session().memberId()));
            open.session().close();
        }
        return lost;
    }

    /**
     * Ends every session, because the log has closed and its locks are gone. The members open new ones at the next
     * leader.
     */
    synchronized void endAll() {
        byMember.values().forEach(open -> open.session().close());
        byMember.clear();
    }
}
