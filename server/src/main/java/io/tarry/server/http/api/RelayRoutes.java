package io.tarry.server.http.api;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.tarry.relay.Relay;
import io.tarry.relay.status.RelayCounters;
import io.tarry.relay.status.RelayStatus;
import io.tarry.server.http.route.HttpReply;
import io.tarry.server.http.route.Route;
import io.tarry.server.http.route.RoutePermission;
import io.tarry.server.show.Json;
import io.tarry.server.show.Terminal;
import java.util.List;
import org.apache.kafka.common.acl.AclOperation;

/** The route that shows what the relay is doing. */
record RelayRoutes(ShardServices services) {

    List<Route> routes() {
        return List.of(Route.get("/api/relay", RoutePermission.cluster(AclOperation.DESCRIBE), call -> status())
                .onLeader());
    }

    private HttpReply status() {
        Relay relay = services.relay();
        ObjectNode json = Json.object().put("enabled", relay != null);
        if (relay == null) {
            return HttpReply.of(json);
        }
        RelayStatus status = relay.status();
        RelayCounters counters = services.relayCounters();
        json.put("bootstrapServers", String.join(",", status.bootstrapServers()))
                .put("taken", counters.takenRecords())
                .put("forwarded", counters.forwardedRecords())
                .put("deadLetters", counters.deadLetters())
                .set("inbox", status.inbox() == null ? null : toJson(status.inbox()));
        json.putArray("targets")
                .addAll(status.targets().stream().map(RelayRoutes::toJson).toList());
        json.putArray("incidents")
                .addAll(counters.incidents().stream().map(RelayRoutes::toJson).toList());
        return HttpReply.of(json);
    }

    private static ObjectNode toJson(RelayStatus.Flow flow) {
        return Json.object()
                .put("topic", flow.topic())
                .put("lag", flow.lagOffsets())
                .put("lagMs", flow.lagMs())
                .put("failing", flow.isFailing())
                .set("lastError", flow.lastError() == null ? null : toJson(flow.lastError()));
    }

    private static ObjectNode toJson(RelayStatus.Problem problem) {
        return Json.object().put("at", Terminal.time(problem.atMs())).put("message", problem.message());
    }
}
