package io.tarry.protocol.api.support;

import io.tarry.broker.access.Permissions;
import io.tarry.protocol.handler.Request;
import java.util.List;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.resource.ResourceType;

/** Computes the operations that a client may perform on a resource, as the bit field of Kafka's protocol. */
public final class AuthorizedOperations {
    /** The value for a client that did not ask for its authorized operations. */
    public static final int OMITTED = Integer.MIN_VALUE;

    private static final List<AclOperation> OF_TOPICS = List.of(
            AclOperation.READ,
            AclOperation.WRITE,
            AclOperation.CREATE,
            AclOperation.DELETE,
            AclOperation.ALTER,
            AclOperation.DESCRIBE,
            AclOperation.DESCRIBE_CONFIGS,
            AclOperation.ALTER_CONFIGS);
    private static final List<AclOperation> OF_CLUSTER = List.of(
            AclOperation.CREATE,
            AclOperation.ALTER,
            AclOperation.DESCRIBE,
            AclOperation.CLUSTER_ACTION,
            AclOperation.DESCRIBE_CONFIGS,
            AclOperation.ALTER_CONFIGS,
            AclOperation.IDEMPOTENT_WRITE);
    private static final List<AclOperation> OF_GROUPS = List.of(
            AclOperation.READ,
            AclOperation.DELETE,
            AclOperation.DESCRIBE,
            AclOperation.DESCRIBE_CONFIGS,
            AclOperation.ALTER_CONFIGS);

    private AuthorizedOperations() {}

    public static int onTopic(Request<?> request, String name) {
        return bits(request, OF_TOPICS, ResourceType.TOPIC, name);
    }

    public static int onGroup(Request<?> request, String id) {
        return bits(request, OF_GROUPS, ResourceType.GROUP, id);
    }

    /** Returns 0 for a client that may not describe the cluster. */
    public static int onCluster(Request<?> request) {
        return AuthorizedRequest.permissionsOf(request).allowOnCluster(AclOperation.DESCRIBE)
                ? bits(request, OF_CLUSTER, ResourceType.CLUSTER, Permissions.CLUSTER_NAME)
                : 0;
    }

    private static int bits(Request<?> request, List<AclOperation> operations, ResourceType type, String name) {
        Permissions permissions = AuthorizedRequest.permissionsOf(request);
        return operations.stream()
                .filter(operation -> permissions.allow(operation, type, name))
                .mapToInt(operation -> 1 << operation.code())
                .sum();
    }
}
