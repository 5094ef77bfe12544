package io.tarry.server.http.api;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.tarry.broker.Broker;
import io.tarry.broker.balance.LayoutAdmin;
import io.tarry.broker.cluster.ClusterMember;
import io.tarry.broker.cluster.ShardLayout;
import io.tarry.broker.config.BrokerConfig;
import io.tarry.server.http.route.ApiCall;
import io.tarry.server.http.route.HttpError;
import io.tarry.server.http.route.HttpReply;
import io.tarry.server.http.route.Route;
import io.tarry.server.http.route.RoutePermission;
import io.tarry.server.ops.Futures;
import io.tarry.server.show.Json;
import java.time.Duration;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import org.apache.kafka.common.acl.AclOperation;

/** The routes that list the cluster's nodes and shards, and that change them. With several shards, a change goes on after its answer. */
record ClusterRoutes(Broker broker) {
    private static final Duration CHANGE_TIMEOUT = Duration.ofSeconds(55);

    List<Route> routes() {
        RoutePermission alter = RoutePermission.cluster(AclOperation.ALTER);
        return List.of(
                Route.get("/api/cluster", RoutePermission.cluster(AclOperation.DESCRIBE), call -> status()),
                Route.post("/api/cluster/remove", alter, this::remove, "node"),
                Route.post(
                                "/api/cluster/shards",
                                RoutePermission.cluster(AclOperation.ALTER_CONFIGS),
                                this::raiseShards,
                                "count")
                        .onLeader(),
                Route.post("/api/cluster/balance", alter, this::balance, "dryRun")
                        .onLeader(),
                Route.post("/api/cluster/move", alter, this::move, "shard", "from", "to")
                        .onLeader());
    }

    private HttpReply status() {
        List<ClusterMember> members = broker.nodes();
        ShardLayout layout = broker.sharding().directory().layout();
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
                    .put(
                            "draining",
                            layout.node(member.id())
                                    .filter(ShardLayout.Host::isDraining)
                                    .isPresent())
                    .putObject("endpoints");
            member.endpoints().forEach(endpoints::put);
        }
        json.putArray("shards")
                .addAll(ShardStatus.allOf(broker).stream()
                        .map(ClusterRoutes::describe)
                        .toList());
        return HttpReply.of(json);
    }

    private static ObjectNode describe(ShardStatus shard) {
        ObjectNode json = Json.object()
                .put("id", shard.id())
                .put("leader", shard.leader().map(ClusterMember::id).orElse(null))
                .put(
                        "leaderEpoch",
                        shard.leader().map(ClusterMember::leaderEpoch).orElse(null))
                .put("logBytes", shard.logBytes())
                .put("moving", shard.isMoving());
        shard.wanted().replicas().forEach(json.putArray("wanted")::add);
        shard.memberIds().forEach(json.putArray("replicas")::add);
        shard.members().stream()
                .filter(ClusterMember::isInSync)
                .map(ClusterMember::id)
                .forEach(json.putArray("inSync")::add);
        shard.copyingNodes().forEach(json.putArray("copying")::add);
        return json;
    }

    private HttpReply raiseShards(ApiCall call) {
        int count = required(call, "count", "Say how many shards the cluster should have");
        Futures.await(broker.settings()
                .alter(
                        "",
                        before -> {
                            var after = new HashMap<>(before);
                            after.put(BrokerConfig.CLUSTER_SHARDS, Integer.toString(count));
                            return after;
                        },
                        /* validateOnly= */ false));
        return HttpReply.of(Json.object().put("shards", count));
    }

    private HttpReply balance(ApiCall call) {
        LayoutAdmin admin = broker.sharding().layoutAdmin();
        List<ShardStatus> before = ShardStatus.allOf(broker);
        return HttpReply.of(
                describePlan(before, call.flag("dryRun") ? admin.planBalance() : Futures.await(admin.balance())));
    }

    private HttpReply move(ApiCall call) {
        int shard = required(call, "shard", "Name the shard");
        int from = required(call, "from", "Name the node that is to give up its replica");
        int to = required(call, "to", "Name the node that is to take the replica");
        List<ShardStatus> before = ShardStatus.allOf(broker).stream()
                .filter(status -> status.id() == shard)
                .toList();
        return HttpReply.of(describePlan(
                before, Futures.await(broker.sharding().layoutAdmin().move(shard, from, to))));
    }

    /** Lists what has to happen for the shards to be as the layout wants them. */
    private static ObjectNode describePlan(List<ShardStatus> shards, ShardLayout layout) {
        ObjectNode json = Json.object();
        ArrayNode moves = json.putArray("moves");
        ArrayNode leaders = json.putArray("leaders");
        for (ShardStatus shard : shards) {
            ShardLayout.Assignment wanted = layout.shards().get(shard.id());
            Iterator<Integer> leaving = shard.memberIds().stream()
                    .filter(node -> !wanted.replicas().contains(node))
                    .iterator();
            wanted.replicas().stream()
                    .filter(node -> !shard.memberIds().contains(node))
                    .forEach(node -> moves.addObject()
                            .put("shard", shard.id())
                            .put("from", leaving.hasNext() ? leaving.next() : null)
                            .put("to", node)
                            .put("bytes", shard.logBytes()));
            int preferred = wanted.replicas().get(0);
            shard.leader()
                    .filter(leader -> leader.id() != preferred
                            && (leader.leaderEpoch() <= wanted.handOverThroughEpoch()
                                    || !wanted.replicas().contains(leader.id())))
                    .ifPresent(leader -> leaders.addObject()
                            .put("shard", shard.id())
                            .put("from", leader.id())
                            .put("to", preferred));
        }
        return json;
    }

    private static int required(ApiCall call, String name, String remedy) {
        return call.parse(name, "a whole number", Integer::parseInt)
                .orElseThrow(() -> HttpError.badRequest(remedy + ", with the parameter " + name + "."));
    }

    private HttpReply remove(ApiCall call) {
        int nodeId = call.parse("node", "a node's id", Integer::parseInt)
                .orElseThrow(() -> HttpError.badRequest("Name the node to remove, with the parameter node."));
        if (broker.sharding().directory().layout().isAssigned()) {
            Futures.await(broker.sharding().layoutAdmin().drain(nodeId));
            return HttpReply.of(HttpResponseStatus.ACCEPTED, Json.object().put("draining", nodeId));
        }
        Futures.await(broker.cluster().remove(nodeId), CHANGE_TIMEOUT);
        return HttpReply.of(Json.object().put("removed", nodeId));
    }
}
