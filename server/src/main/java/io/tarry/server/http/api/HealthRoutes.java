package io.tarry.server.http.api;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.tarry.broker.Broker;
import io.tarry.broker.access.Permissions;
import io.tarry.server.http.route.ApiCall;
import io.tarry.server.http.route.HttpError;
import io.tarry.server.http.route.HttpReply;
import io.tarry.server.http.route.Route;
import io.tarry.server.http.route.RoutePermission;
import io.tarry.server.ops.HealthCheck;
import io.tarry.server.show.Json;
import io.tarry.store.repair.ScrubProgress;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.security.auth.KafkaPrincipal;

/** The routes from which the console learns who is logged in and how the node is doing. They answer even while the shard is closed. */
record HealthRoutes(NodeServices node, RecentFigures figures) {
    List<Route> routes() {
        return List.of(
                Route.get("/api/status", RoutePermission.LOGIN, this::status),
                Route.get("/api/recent", RoutePermission.cluster(AclOperation.DESCRIBE), call -> recent()));
    }

    private HttpReply status(ApiCall call) {
        Permissions caller = call.permissions();
        ObjectNode json = Json.object()
                .put("now", node.resources().delayClock().wallMs())
                .put("node", node.resources().config().nodeId())
                .put(
                        "user",
                        caller.principal().equals(KafkaPrincipal.ANONYMOUS)
                                ? null
                                : caller.principal().getName());
        json.putObject("rights")
                .put("describe", caller.allowOnCluster(AclOperation.DESCRIBE))
                .put("clusterAction", caller.allowOnCluster(AclOperation.CLUSTER_ACTION))
                .put("alter", caller.allowOnCluster(AclOperation.ALTER))
                .put("alterConfigs", caller.allowOnCluster(AclOperation.ALTER_CONFIGS));
        ArrayNode problems = json.putArray("problems");
        problems()
                .forEach(problem ->
                        problems.addObject().put("severe", problem.isSevere()).put("message", problem.message()));
        return HttpReply.of(json);
    }

    private List<HealthCheck.Problem> problems() {
        var problems = new ArrayList<HealthCheck.Problem>();
        try (var visit = node.shards().enterNewest()) {
            problems.addAll(
                    visit == null
                            ? List.of(new HealthCheck.Problem(
                                    true, String.valueOf(HttpError.logNotOpen().getMessage())))
                            : HealthCheck.ofCluster(visit.shard().routes().broker()));
        }
        node.shards().mapOpen(shard -> problemsOf(shard.routes().broker())).forEach(problems::addAll);
        return problems.stream()
                .distinct()
                .sorted(Comparator.comparing(problem -> !problem.isSevere()))
                .toList();
    }

    private List<HealthCheck.Problem> problemsOf(Broker shard) {
        return HealthCheck.ofShard(
                shard, node.resources().scrubProgress(shard.sharding().number()));
    }

    private HttpReply recent() {

        ObjectNode json = Json.object()
                .put("now", node.resources().delayClock().wallMs())
                .put("intervalMs", RecentFigures.INTERVAL_MS)
                .put("damagedSegments", node.resources().scrubTotal(ScrubProgress::damagedSegments))
                .put("repairedFrames", node.resources().scrubTotal(ScrubProgress::repairedFrames));
        json.putArray("samples").addAll(figures.samples());
        return HttpReply.of(json);
    }
}
