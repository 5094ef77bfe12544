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

/**
 * The open share sessions. A session ends when its member closes it, or when the connection that opened it closes.
 * Thread-safe.
 */
public final class ShareSessions {
    private record Member(String groupId, String memberId) {}

    private record Open(ShareSession session, CompletionStage<?> connection, Consumer<ShareSession> onLost) {}

    private final int maxSessions;

    private final Map<Member, Open> byMember = new HashMap<>();

    /**
     * The connections that already have a close callback. Each gets only one, however many sessions are opened on it.
     */
    private final Set<CompletionStage<?>> connections = new HashSet<>();

    public ShareSessions(int maxSessions) {
        this.maxSessions = maxSessions;
    }

    /**
     * Opens the member's session, or restarts it if it exists.
     *
     * @param connection completes when the client's connection closes
     * @param onLost is called if the connection closes while the session is open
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

    /**
     * Finds the existing session of a request. Advances the session's epoch, or closes the session if the request asks
     * for that.
     */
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
     * Closes every session, because the log has closed and the acquisition locks are gone. The members open new
     * sessions with the next leader.
     */
    synchronized void endAll() {
        byMember.values().forEach(open -> open.session().close());
        byMember.clear();
    }
}
