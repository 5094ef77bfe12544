package io.tarry.server.http.api;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.tarry.server.groups.GroupDescription;
import io.tarry.server.http.route.ApiCall;
import io.tarry.server.http.route.HttpError;
import io.tarry.server.http.route.HttpReply;
import io.tarry.server.http.route.Route;
import io.tarry.server.http.route.RoutePermission;
import io.tarry.server.show.Json;
import java.util.List;
import java.util.function.Predicate;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.resource.ResourceType;

/** The routes that list and describe groups. Whoever may describe the cluster sees every group and topic, as in the metrics. */
record GroupRoutes(ShardServices services) {
    private static final int MAX_GROUPS = 1000;

    List<Route> routes() {
        return List.of(
                Route.get("/api/groups", RoutePermission.IN_HANDLER, this::list, "contains")
                        .onLeader(),
                // A group may be named "..", which no URL can have in its path.
                Route.get("/api/group", RoutePermission.IN_HANDLER, this::describe, "name")
                        .onLeader());
    }

    private static Predicate<String> visibleTo(ApiCall call, ResourceType type) {
        boolean seesAll = call.permissions().allowOnCluster(AclOperation.DESCRIBE);
        return name -> seesAll || call.permissions().allow(AclOperation.DESCRIBE, type, name);
    }

    private HttpReply list(ApiCall call) {
        String part = call.text("contains").orElse("");
        List<GroupDescription.Totals> all = services.groupReader(visibleTo(call, ResourceType.TOPIC))
                .totals(visibleTo(call, ResourceType.GROUP).and(name -> name.contains(part)));
        ObjectNode json = Json.object().put("total", all.size());
        json.putArray("groups")
                .addAll(all.stream().limit(MAX_GROUPS).map(GroupRoutes::toJson).toList());
        return HttpReply.of(json);
    }

    private HttpReply describe(ApiCall call) {
        String name =
                call.text("name").orElseThrow(() -> HttpError.badRequest("Give the group's name, as in name=billing."));
        if (!visibleTo(call, ResourceType.GROUP).test(name)) {
            throw call.permissions().refusal(AclOperation.DESCRIBE, ResourceType.GROUP, name);
        }
        GroupDescription group = services.groupReader(visibleTo(call, ResourceType.TOPIC))
                .describe(name)
                .orElseThrow(() -> new HttpError(HttpResponseStatus.NOT_FOUND, "There is no group of that name."));
        ObjectNode json = toJson(group.totals());
        ArrayNode members = json.putArray("members");
        for (GroupDescription.Member member : group.members()) {
            ObjectNode assigned = members.addObject()
                    .put("id", member.id())
                    .put("clientId", member.clientId())
                    .put("host", member.host())
                    .putObject("assigned");
            member.assigned()
                    .forEach(each -> assigned.withArrayProperty(each.topic()).add(each.partition()));
        }
        ArrayNode partitions = json.putArray("partitions");
        group.partitions()
                .forEach(each -> partitions
                        .addObject()
                        .put("topic", each.partition().topic())
                        .put("partition", each.partition().partition())
                        .put("committed", Json.orNull(each.committed()))
                        .put("end", each.endOffset())
                        .put("lag", each.lag())
                        .put("waitingRetries", each.waitingRetries()));
        return HttpReply.of(json);
    }

    private static ObjectNode toJson(GroupDescription.Totals group) {
        return Json.object()
                .put("name", group.name())
                .put("type", group.type())
                .put("state", group.state())
                .put("memberCount", group.members())
                .put("lag", group.lag())
                .put("waitingRetries", group.waitingRetries())
                .put("uncommittedPartitions", group.uncommittedPartitions());
    }
}
