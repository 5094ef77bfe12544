package io.tarry.protocol.api.access;

import io.tarry.broker.access.Rights;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.resource.ResourceType;
import org.jspecify.annotations.Nullable;

/**
 * A right on some resource of one type.
 *
 * @param orOnCluster a right on the cluster that does as well, if there is one
 */
record Need(
        AclOperation operation, ResourceType type, @Nullable AclOperation orOnCluster) {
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

    Need orSameOnCluster() {
        return new Need(operation, type, operation);
    }

    /** A null name stands for nothing that needs a right, such as an unknown topic id, which its handler refuses. */
    boolean isMet(Rights rights, @Nullable String name) {
        return name == null
                || (orOnCluster != null && rights.allowOnCluster(orOnCluster))
                || rights.allow(operation, type, name);
    }

    ApiException refusal(Rights rights, String name) {
        return rights.refusal(operation, type, name);
    }
}
