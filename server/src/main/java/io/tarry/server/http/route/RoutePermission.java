package io.tarry.server.http.route;

import io.tarry.broker.access.Permissions;
import java.util.function.Consumer;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.resource.ResourceType;

/**
 * What a route requires of its caller.
 *
 * @param check throws unless the caller has the right
 */
public record RoutePermission(boolean login, Consumer<ApiCall> check) {
    public static final RoutePermission NOTHING = new RoutePermission(false, call -> {});
    public static final RoutePermission LOGIN = new RoutePermission(true, call -> {});

    /** The handler asks the call's rights itself, about each thing that it finds. */
    public static final RoutePermission IN_HANDLER = LOGIN;

    public static RoutePermission cluster(AclOperation operation) {
        return new RoutePermission(
                true, call -> call.permissions().require(operation, ResourceType.CLUSTER, Permissions.CLUSTER_NAME));
    }

    public static RoutePermission topicInPath(AclOperation operation) {
        return new RoutePermission(
                true,
                call -> call.permissions()
                        .require(operation, ResourceType.TOPIC, call.pathParts().get(0)));
    }

    /** A right on the topic of the query, or without one, a right on the cluster. */
    public static RoutePermission topicOr(AclOperation onTopic, AclOperation onCluster) {
        return new RoutePermission(
                true,
                call -> call.text("topic")
                        .ifPresentOrElse(
                                topic -> call.permissions().require(onTopic, ResourceType.TOPIC, topic),
                                () -> cluster(onCluster).check().accept(call)));
    }
}
