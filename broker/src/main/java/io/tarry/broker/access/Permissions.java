package io.tarry.broker.access;

import io.tarry.scheduler.accept.ScheduleTopic;
import java.net.InetAddress;
import java.util.Locale;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.resource.ResourceType;
import org.apache.kafka.common.security.auth.KafkaPrincipal;
import org.jspecify.annotations.Nullable;

/** What one client may do. Thread-safe. */
public final class Permissions {
    /** Allows everything. Used where no ACL applies, such as for the broker's own actions. */
    public static final Permissions ALL =
            new Permissions(null, KafkaPrincipal.ANONYMOUS, InetAddress.getLoopbackAddress());

    public static final String CLUSTER_NAME = "kafka-cluster";

    private final @Nullable AclAuthorizer aclAuthorizer;
    private final KafkaPrincipal principal;
    private final InetAddress address;

    /** The authorizer is null if ACLs are disabled. */
    Permissions(@Nullable AclAuthorizer aclAuthorizer, KafkaPrincipal principal, InetAddress address) {
        this.aclAuthorizer = aclAuthorizer;
        this.principal = principal;
        this.address = address;
    }

    /** Whether ACLs are enforced, so that an operation can be denied. */
    public boolean areEnforced() {
        return aclAuthorizer != null;
    }

    /**
     * Whether the client may perform the operation. The schedule topic exposes the timers of every topic, so topic ACLs
     * do not apply to it. It requires {@code CLUSTER_ACTION} instead, the permission that lets Kafka's replicas read
     * all topics.
     */
    public boolean allow(AclOperation operation, ResourceType type, String name) {
        if (aclAuthorizer == null) {
            return true;
        }
        return isScheduleTopic(type, name)
                ? allowOnCluster(AclOperation.CLUSTER_ACTION)
                : aclAuthorizer.allows(this, operation, type, name);
    }

    public boolean allowOnTopic(AclOperation operation, String name) {
        return allow(operation, ResourceType.TOPIC, name);
    }

    public boolean allowOnCluster(AclOperation operation) {
        return allow(operation, ResourceType.CLUSTER, CLUSTER_NAME);
    }

    public boolean allowOnAnyTopic(AclOperation operation) {
        return aclAuthorizer == null || aclAuthorizer.allowsOnAny(this, operation, ResourceType.TOPIC);
    }

    public boolean allowCreating(String topic) {
        return allowOnCluster(AclOperation.CREATE) || allowOnTopic(AclOperation.CREATE, topic);
    }

    /** Throws the {@link #refusal} unless the operation is allowed. */
    public void require(AclOperation operation, ResourceType type, String name) {
        if (!allow(operation, type, name)) {
            throw refusal(operation, type, name);
        }
    }

    /**
     * Returns Kafka's authorization error for this type of resource, with a message that names the missing permission.
     */
    public ApiException refusal(AclOperation operation, ResourceType type, String name) {
        String missing = isScheduleTopic(type, name)
                ? "CLUSTER_ACTION on the cluster"
                : type == ResourceType.CLUSTER
                        ? operation + " on the cluster"
                        : "%s on the %s %s"
                                .formatted(
                                        operation,
                                        type.name().toLowerCase(Locale.ROOT).replace('_', ' '),
                                        name);
        return errorFor(type).exception("%s lacks %s. Ask an administrator for an ACL.".formatted(principal, missing));
    }

    public static Errors errorFor(ResourceType type) {
        return switch (type) {
            case TOPIC -> Errors.TOPIC_AUTHORIZATION_FAILED;
            case GROUP -> Errors.GROUP_AUTHORIZATION_FAILED;
            case TRANSACTIONAL_ID -> Errors.TRANSACTIONAL_ID_AUTHORIZATION_FAILED;
            default -> Errors.CLUSTER_AUTHORIZATION_FAILED;
        };
    }

    private static boolean isScheduleTopic(ResourceType type, String name) {
        return type == ResourceType.TOPIC && ScheduleTopic.shardOf(name) >= 0;
    }

    public KafkaPrincipal principal() {
        return principal;
    }

    public InetAddress address() {
        return address;
    }
}
