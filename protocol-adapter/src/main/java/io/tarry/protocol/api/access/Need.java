package io.tarry.protocol.api.access;

import io.tarry.broker.access.Rights;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.resource.ResourceType;
import org.jspecify.annotations.Nullable;

/**
 * A right on some resource of one type.
 *
 * @param onCluster a right on the cluster that does as well, if there is one
 */
record Need(
        AclOperation operation, ResourceType type, @Nullable AclOperation onCluster) {
    static Need topic(AclOperation operation) {
        return new Need(operation, ResourceType.TOPIC, null);
    }

    static Need group(AclOperation operation) {
        return new Need(operation, ResourceType.GROUP, null);
    }

    static Need transactionalId(AclOperation operation) {
        return new Need(operation, ResourceType.TRANSACTIONAL_ID, null);
    }

    static Need cluster(AclOperation operation) {
        return new Need(operation, ResourceType.CLUSTER, null);
    }

    Need orOnCluster(AclOperation other) {
        return new Need(operation, type, other);
    }

    /** A null name stands for nothing that needs a right, such as an unknown topic id, which its handler refuses. */
    boolean isMet(Rights rights, @Nullable String name) {
        return name == null
                || (onCluster != null && rights.allowOnCluster(onCluster))
                || rights.allow(operation, type, name);
    }

    /** One error stands for all the items of a request that lack the right, so it names none of them. */
    ApiException refusalOfSeveral(Rights rights) {
        return Rights.errorFor(type)
                .exception("%s lacks %s on this resource. Ask an administrator for an ACL."
                        .formatted(rights.principal(), operation));
    }

    ApiException refusal(Rights rights, String name) {
        return rights.refusal(operation, type, name);
    }
}
