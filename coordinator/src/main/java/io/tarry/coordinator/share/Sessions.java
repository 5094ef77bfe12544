package io.tarry.coordinator.share;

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
final class Sessions {
    private record Member(String groupId, String memberId) {}

    private record Open(Session session, CompletionStage<?> connection) {}

    private final int maxSessions;
    private final ShareMemory memory;
    private final Consumer<Session> onLost;
    private final Map<Member, Open> byMember = new HashMap<>();

    /** Each is watched once, however many sessions come and go on it. */
    private final Set<CompletionStage<?>> connections = new HashSet<>();

    Sessions(int maxSessions, ShareMemory memory, Consumer<Session> onLost) {
        this.memory = memory;
        this.maxSessions = maxSessions;
        this.onLost = onLost;
    }

    /** @param connection completes when the client has gone */
    synchronized Session open(ShareRequest request, CompletionStage<?> connection) {
        var member = new Member(request.groupId(), request.memberId());
        Open before = byMember.get(member);
        if (before == null && byMember.size() >= maxSessions) {
            throw new ShareSessionLimitReachedException(
                    "The broker has its group.share.max.share.sessions of %d. Close some workers, or raise that setting."
                            .formatted(maxSessions));
        }
        Session session =
                before == null ? new Session(request.groupId(), request.memberId(), memory) : before.session();
        session.restart();
        byMember.put(member, new Open(session, connection));
        if (connections.add(connection)) {
            var unused = connection.thenRun(() -> removeAllOn(connection).forEach(onLost));
        }
        return session;
    }

    /** Finds the session of a request that does not open one, and counts the request or ends the session. */
    synchronized Session resume(ShareRequest request) {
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

    private synchronized List<Session> removeAllOn(CompletionStage<?> connection) {
        connections.remove(connection);
        List<Session> lost = byMember.values().stream()
                .filter(open -> open.connection().equals(connection))
                .map(Open::session)
                .toList();
        lost.forEach(session -> byMember.remove(new Member(session.groupId(), session.memberId())));
        lost.forEach(Session::close);
        return lost;
    }
}
