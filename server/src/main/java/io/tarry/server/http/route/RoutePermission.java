package io.tarry.server.http.route;

import io.tarry.broker.access.Permissions;
import java.util.function.Consumer;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.resource.ResourceType;

/**
 * The login and the permission that a route requires.
 *
 * @param check throws unless the caller has the permission
 */
public record RoutePermission(boolean login, Consumer<ApiCall> check) {
    public static final RoutePermission NOTHING = new RoutePermission(false, call -> {});
    public static final RoutePermission LOGIN = new RoutePermission(true, call -> {});

    /** Requires only a login. The handler itself checks the caller's permission for each resource that it uses. */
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

    /** Requires a permission on the topic in the query, or a permission on the cluster if the query has no topic. */
    public static RoutePermission topicOr(AclOperation onTopic, AclOperation onCluster) {
        return new RoutePermission(
                true,
                call -> call.text("topic")
                        .ifPresentOrElse(
                                topic -> call.permissions().require(onTopic, ResourceType.TOPIC, topic),
                                () -> cluster(onCluster).check().accept(call)));
    }
}
