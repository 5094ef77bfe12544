package io.tarry.server.http.api;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.tarry.scheduler.admin.DamagedTimer;
import io.tarry.scheduler.admin.TimerAdmin;
import io.tarry.scheduler.admin.TimerPage;
import io.tarry.scheduler.entry.SetAsideEntry;
import io.tarry.scheduler.entry.TimerHandle;
import io.tarry.server.http.route.ApiCall;
import io.tarry.server.http.route.HttpError;
import io.tarry.server.http.route.HttpReply;
import io.tarry.server.http.route.Route;
import io.tarry.server.http.route.RoutePermission;
import io.tarry.server.ops.Futures;
import io.tarry.server.show.Json;
import java.util.List;
import java.util.Objects;
import org.apache.kafka.common.acl.AclOperation;

/** The routes that list and drop the delayed records that became due but could not be read. */
record DamagedRoutes(ShardServices services) {
    List<Route> routes() {
        return List.of(
                Route.get(
                        "/api/delayed/damaged",
                        RoutePermission.cluster(AclOperation.CLUSTER_ACTION),
                        this::list,
                        "limit",
                        "cursor"),
                Route.post(
                                "/api/delayed/damaged/drop",
                                RoutePermission.cluster(AclOperation.ALTER),
                                this::drop,
                                "handle")
                        .onLeader());
    }

    private HttpReply list(ApiCall call) {
        TimerPage page = Futures.await(services.broker()
                .timers()
                .listSetAside(
                        new PendingNames(services, call).listCursor(),
                        call.count("limit", DelayedRoutes.DEFAULT_LIMIT, TimerAdmin.MAX_PAGE_RECORDS)));
        ObjectNode json = Json.object();
        json.set("records", describe(page, services));
        return HttpReply.of(json.put("next", Objects.toString(page.next(), null)));
    }

    private HttpReply drop(ApiCall call) {
        TimerHandle handle = call.parse("handle", "one from a listing, such as 0-17", services::parseHandle)
                .orElseThrow(() -> HttpError.badRequest("Give the handle of the record to drop."));
        return HttpReply.of(Json.object()
                .put("dropped", Futures.await(services.broker().timers().dropDamaged(handle))));
    }

    /** Describes a page's damaged records as JSON. A record's topic is null if the topic has been deleted. */
    static ArrayNode describe(TimerPage page, ShardServices services) {
        ArrayNode all = Json.object().arrayNode();
        for (DamagedTimer damaged : page.damaged()) {
            SetAsideEntry known = damaged.known();
            all.addObject()
                    .put("topic", services.topicName(known.topic()).orElse(null))
                    .put("handle", services.prefixed(damaged.handle()))
                    .put("due", known.dueMs())
                    .put("position", known.position())
                    .set("remains", Json.hex(known.remains()));
        }
        return all;
    }
}
