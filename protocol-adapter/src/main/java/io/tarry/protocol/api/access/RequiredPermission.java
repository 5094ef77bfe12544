package io.tarry.protocol.api.access;

import io.tarry.broker.access.Permissions;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.resource.ResourceType;
import org.jspecify.annotations.Nullable;

/**
 * An operation that a client must be allowed on a resource of some type.
 *
 * @param onCluster an operation on the cluster that is sufficient instead, if there is one
 */
record RequiredPermission(
        AclOperation operation, ResourceType type, @Nullable AclOperation onCluster) {
    static RequiredPermission topic(AclOperation operation) {
        return new RequiredPermission(operation, ResourceType.TOPIC, null);
    }

    static RequiredPermission group(AclOperation operation) {
        return new RequiredPermission(operation, ResourceType.GROUP, null);
    }

    static RequiredPermission transactionalId(AclOperation operation) {
        return new RequiredPermission(operation, ResourceType.TRANSACTIONAL_ID, null);
    }

    static RequiredPermission cluster(AclOperation operation) {
        return new RequiredPermission(operation, ResourceType.CLUSTER, null);
    }

    RequiredPermission orOnCluster(AclOperation other) {
        return new RequiredPermission(operation, type, other);
    }

    /**
     * Whether the client has the permission. A null name means that there is no resource to check, as with an unknown
     * topic id, which the handler then refuses.
     */
    boolean isMet(Permissions permissions, @Nullable String name) {
        return name == null
                || (onCluster != null && permissions.allowOnCluster(onCluster))
                || permissions.allow(operation, type, name);
    }

    /** The error for all the unauthorized items of a request. They share it, so it names no resource. */
    ApiException refusalOfSeveral(Permissions permissions) {
        return Permissions.errorFor(type)
                .exception("%s lacks %s on this resource. Ask an administrator for an ACL."
                        .formatted(permissions.principal(), operation));
    }

    ApiException refusal(Permissions permissions, String name) {
        return permissions.refusal(operation, type, name);
    }
}
