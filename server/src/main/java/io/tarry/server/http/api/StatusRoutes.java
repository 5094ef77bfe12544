package io.tarry.server.http.api;

import io.tarry.broker.Broker;
import io.tarry.broker.cluster.ClusterMember;
import io.tarry.server.http.route.HttpReply;
import io.tarry.server.http.route.Route;
import io.tarry.server.http.route.RoutePermission;
import io.tarry.server.ops.Futures;
import io.tarry.server.show.Json;
import java.time.Duration;
import java.util.List;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.protocol.Errors;

/** The routes that report the broker's status, for the readiness probe and the console. */
record StatusRoutes(ShardServices services) {
    private static final Duration READY_TIMEOUT = Duration.ofSeconds(5);

    List<Route> routes() {
        return List.of(
                Route.get("/ready", RoutePermission.NOTHING, call -> ready()),
                Route.get("/api/overview", RoutePermission.cluster(AclOperation.DESCRIBE), call -> overview()));
    }

    /**
     * A leader with a full disk is ready, because consumers and administrators must still reach it. A follower that can no
     * longer store the leader's writes is not, because all that it shows is out of date.
     */
    private HttpReply ready() {
        Broker broker = services.broker();
        for (ClusterMember member : broker.nodes()) {
            if (member.id() == broker.config().nodeId() && member.health().stopsWrites()) {
                throw Errors.KAFKA_STORAGE_ERROR.exception(
                        member.health() == ClusterMember.Health.DISK_FULL
                                ? "This node's disk is full, so it is falling behind the leader. Free some space, or grow the disk."
                                : "This node's disk does not respond.");
            }
        }
        Futures.await(broker.ping(), READY_TIMEOUT);
        if (broker.sharding().directory().isSharded()
                ? broker.cluster().isIsolated()
                : broker.cluster().leader().isEmpty()) {
            throw noLeader();
        }
        return HttpReply.of(Json.object().put("status", "ready"));
    }

    static ApiException noLeader() {
        return Errors.LEADER_NOT_AVAILABLE.exception(
                "This node sees no leader. Start a majority of the nodes, and check that they reach each other.");
    }

    private HttpReply overview() {
        return HttpReply.of(Json.object()
                .put("topics", services.topics().count())
                .put("offsets", services.offsetsSum())
                .put("receivedBytes", services.traffic().receivedBytes())
                .put("sentBytes", services.traffic().sentBytes())
                .put("logBytes", services.broker().storeStatus().logBytes())
                .put("diskFreeBytes", services.broker().storeStatus().space().freeBytes()));
    }
}
