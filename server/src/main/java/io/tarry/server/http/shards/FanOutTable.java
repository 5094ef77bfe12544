package io.tarry.server.http.shards;

import io.tarry.server.http.route.HttpReply;
import io.tarry.server.http.route.Route;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Pattern;

/**
 * Says how each route is answered in a cluster with several shards. A route that is not listed here goes to the leader of shard 0 if it needs a
 * leader, and is otherwise answered by any shard of the node that was asked.
 */
public final class FanOutTable {
    private static final Map<String, Function<FanOut, HttpReply>> BY_ROUTE = Map.ofEntries(
            route("GET /api/delayed", PendingFanOut::list),
            route("GET /api/delayed/list", PendingFanOut::list),
            route("GET /api/delayed/stats", PendingFanOut::stats),
            route("GET /api/delayed/record", PendingFanOut::one),
            route("GET /api/delayed/history", PendingFanOut::one),
            route("GET /api/delayed/timeline", TimelineFanOut::timeline),
            route("GET /api/delayed/damaged", PendingFanOut::listDamaged),
            route("POST /api/delayed/damaged/drop", PendingFanOut::one),
            route("POST /api/delayed/cancel", PendingFanOut::edit),
            route("POST /api/delayed/release", PendingFanOut::edit),
            route("POST /api/delayed/move", PendingFanOut::edit),
            route("GET /api/topics", TopicFanOut::list),
            route("GET /api/topics/{}", TopicFanOut::describe),
            route("GET /api/topics/{}/records", TopicFanOut::browse),
            route("GET /api/topics/{}/partitions/{}/records", TopicFanOut::readPartition),
            route("GET /api/topics/{}/find", TopicFanOut::find),
            route("POST /api/records", SendFanOut::send),
            route("POST /api/records/preview", SendFanOut::preview),
            route("GET /api/overview", OperatorFanOut::overview),
            route("GET /api/relay", OperatorFanOut::relay),
            route("POST /api/cluster/remove", request -> request.replyOf(0)),
            route("POST /api/backup/open", OperatorFanOut::openBackup),
            route("POST /api/backup/select", OperatorFanOut::ofSession),
            route("POST /api/backup/read", OperatorFanOut::ofSession),
            route("POST /api/backup/close", OperatorFanOut::ofSession));

    private static final Pattern PATH_PART = Pattern.compile("\\([^)]+\\)");

    private FanOutTable() {}

    private static Map.Entry<String, Function<FanOut, HttpReply>> route(
            String name, Function<FanOut, HttpReply> handler) {
        return Map.entry(name, handler);
    }

    /** Returns empty for a route that needs no other shard. */
    public static Optional<Function<FanOut, HttpReply>> handlerOf(Route route) {
        Function<FanOut, HttpReply> listed = BY_ROUTE.get(
                route.method() + " " + PATH_PART.matcher(route.path().pattern()).replaceAll("{}"));
        return listed == null && route.needsLeader()
                ? Optional.of(request -> request.replyOf(0))
                : Optional.ofNullable(listed);
    }
}
