package io.tarry.server.http.api;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.tarry.broker.Broker;
import io.tarry.broker.cluster.ClusterMember;
import io.tarry.server.http.route.ApiCall;
import io.tarry.server.http.route.HttpError;
import io.tarry.server.http.route.HttpReply;
import io.tarry.server.http.route.Route;
import io.tarry.server.http.route.RoutePermission;
import io.tarry.server.ops.Futures;
import io.tarry.server.show.Json;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import org.apache.kafka.common.acl.AclOperation;

/** The routes that list the cluster's nodes and remove a node. */
record ClusterRoutes(Broker broker) {
    private static final Duration CHANGE_TIMEOUT = Duration.ofSeconds(55);

    List<Route> routes() {
        return List.of(
                Route.get("/api/cluster", RoutePermission.cluster(AclOperation.DESCRIBE), call -> status()),
                Route.post("/api/cluster/remove", RoutePermission.cluster(AclOperation.ALTER), this::remove, "node"));
    }

    private HttpReply status() {
        List<ClusterMember> members = broker.cluster().members();
        ObjectNode json = Json.object()
                .put("clusterId", broker.storeStatus().clusterId())
                .put("node", broker.config().nodeId())
                .put(
                        "leader",
                        members.stream()
                                .filter(ClusterMember::leads)
                                .map(ClusterMember::id)
                                .findAny()
                                .orElse(null))
                .put("featureLevel", broker.leadership().featureLevel().current());
        ArrayNode nodes = json.putArray("nodes");
        for (ClusterMember member : members) {
            boolean running = member.lagBytes() >= 0;
            ObjectNode endpoints = nodes.addObject()
                    .put("id", member.id())
                    .put("role", member.role().name().toLowerCase(Locale.ROOT))
                    .put("leaderEpoch", running ? member.leaderEpoch() : null)
                    .put("lagBytes", running ? member.lagBytes() : null)
                    .put("rack", member.rack().isEmpty() ? null : member.rack())
                    .put("address", member.address().isEmpty() ? null : member.address())
                    .put("health", running ? member.health().name().toLowerCase(Locale.ROOT) : null)
                    .put("maxFeatureLevel", member.maxFeatureLevel() == 0 ? null : member.maxFeatureLevel())
                    .putObject("endpoints");
            member.endpoints().forEach(endpoints::put);
        }
        return HttpReply.of(json);
    }

    private HttpReply remove(ApiCall call) {
        int nodeId = call.parse("node", "a node's id", Integer::parseInt)
                .orElseThrow(() -> HttpError.badRequest("Name the node to remove, with the parameter node."));
        Futures.await(broker.cluster().remove(nodeId), CHANGE_TIMEOUT);
        return HttpReply.of(Json.object().put("removed", nodeId));
    }
}
