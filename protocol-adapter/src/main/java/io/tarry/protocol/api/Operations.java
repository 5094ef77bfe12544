package io.tarry.protocol.api;

import java.util.Arrays;
import org.apache.kafka.common.acl.AclOperation;

/** What a client may do with each kind of resource, as a bit field. With no access rules, that is everything. */
public final class Operations {
    public static final int ON_TOPIC = bits(
            AclOperation.READ,
            AclOperation.WRITE,
            AclOperation.CREATE,
            AclOperation.DELETE,
            AclOperation.ALTER,
            AclOperation.DESCRIBE,
            AclOperation.DESCRIBE_CONFIGS,
            AclOperation.ALTER_CONFIGS);
    public static final int ON_CLUSTER = bits(
            AclOperation.CREATE,
            AclOperation.ALTER,
            AclOperation.DESCRIBE,
            AclOperation.CLUSTER_ACTION,
            AclOperation.DESCRIBE_CONFIGS,
            AclOperation.ALTER_CONFIGS,
            AclOperation.IDEMPOTENT_WRITE);

    public static final int ON_GROUP = bits(
            AclOperation.READ,
            AclOperation.DELETE,
            AclOperation.DESCRIBE,
            AclOperation.DESCRIBE_CONFIGS,
            AclOperation.ALTER_CONFIGS);

    /** For a client that did not ask. */
    public static final int OMITTED = Integer.MIN_VALUE;

    private Operations() {}

    private static int bits(AclOperation... operations) {
        return Arrays.stream(operations)
                .mapToInt(operation -> 1 << operation.code())
                .sum();
    }
}
