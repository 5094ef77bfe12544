package io.tarry.protocol.api.access;

import io.tarry.broker.access.Permissions;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.resource.ResourceType;
import org.jspecify.annotations.Nullable;

/**
 * A right on some resource of one type.
 *
 * @param onCluster a right on the cluster that does as well, if there is one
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

    /** A null name stands for nothing that needs a right, such as an unknown topic id, which its handler refuses. */
    boolean isMet(Permissions permissions, @Nullable String name) {
        return name == null
                || (onCluster != null && permissions.allowOnCluster(onCluster))
                || permissions.allow(operation, type, name);
    }

    /** One error stands for all the items of a request that lack the right, so it names none of them. */
    ApiException refusalOfSeveral(Permissions permissions) {
        return Permissions.errorFor(type)
                .exception("%s lacks %s on this resource. Ask an administrator for an ACL."
                        .formatted(permissions.principal(), operation));
    }

    ApiException refusal(Permissions permissions, String name) {
        return permissions.refusal(operation, type, name);
    }
}
