package io.tarry.protocol.api;

import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.message.DescribeConfigsRequestData;
import org.apache.kafka.common.message.IncrementalAlterConfigsRequestData;
import org.apache.kafka.common.message.InitProducerIdRequestData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/** How a node that does not lead shard 0 handles a request. */
enum FollowerRoute {
    /** The follower handles the request itself. */
    HERE,
    /**
     * The follower forwards the query to the leader, whose state is current. If that fails, it responds from its own
     * state.
     */
    FORWARD_QUERY,
    /** The follower forwards the change to the leader, because clients send such requests to any node. */
    FORWARD_CHANGE,
    /** With several shards, the request is handled here instead, and each partition is checked by itself. */
    NOT_LEADER,
    NOT_COORDINATOR,
    /** The follower returns an empty list, because clients query every node and merge the results. */
    NOTHING_TO_LIST;

    static FollowerRoute of(ApiMessage request, boolean isSharded) {
        if (request instanceof InitProducerIdRequestData init && (init.transactionalId() != null || isSharded)) {
            return init.transactionalId() == null ? HERE : NOT_COORDINATOR;
        }
        FollowerRoute usual = of(ApiKeys.forId(request.apiKey()));
        boolean describesOneBroker = request instanceof DescribeConfigsRequestData describe
                && describe.resources().stream()
                        .anyMatch(each -> isLogger(each.resourceType())
                                || (each.resourceType() == ConfigResource.Type.BROKER.id()
                                        && !each.resourceName().isEmpty()));
        boolean altersLoggers = request instanceof IncrementalAlterConfigsRequestData alter
                && alter.resources().stream().allMatch(each -> isLogger(each.resourceType()));
        return describesOneBroker || altersLoggers || (isSharded && usual == NOT_LEADER) ? HERE : usual;
    }

    private static boolean isLogger(byte resourceType) {
        return resourceType == ConfigResource.Type.BROKER_LOGGER.id();
    }

    /** The error with which a follower refuses every request of this API, or null if it may serve some. */
    static @Nullable Errors refusalOf(ApiKeys api) {
        return switch (of(api)) {
            case NOT_LEADER -> Errors.NOT_LEADER_OR_FOLLOWER;
            case NOT_COORDINATOR -> Errors.NOT_COORDINATOR;
            default -> null;
        };
    }

    private static FollowerRoute of(ApiKeys api) {
        return switch (api) {
            case FETCH, SHARE_FETCH, SHARE_ACKNOWLEDGE, DESCRIBE_LOG_DIRS, ALTER_REPLICA_LOG_DIRS, FIND_COORDINATOR ->
                HERE;
            case METADATA,
                    INIT_PRODUCER_ID,
                    DESCRIBE_CLUSTER,
                    DESCRIBE_QUORUM,
                    DESCRIBE_TOPIC_PARTITIONS,
                    DESCRIBE_CONFIGS,
                    LIST_CONFIG_RESOURCES,
                    DESCRIBE_ACLS,
                    DESCRIBE_CLIENT_QUOTAS,
                    DESCRIBE_USER_SCRAM_CREDENTIALS,
                    LIST_PARTITION_REASSIGNMENTS -> FORWARD_QUERY;
            case CREATE_TOPICS,
                    DELETE_TOPICS,
                    CREATE_PARTITIONS,
                    ALTER_CONFIGS,
                    INCREMENTAL_ALTER_CONFIGS,
                    CREATE_ACLS,
                    DELETE_ACLS,
                    ALTER_CLIENT_QUOTAS,
                    ALTER_USER_SCRAM_CREDENTIALS,
                    ELECT_LEADERS,
                    ALTER_PARTITION_REASSIGNMENTS -> FORWARD_CHANGE;
            case PRODUCE, LIST_OFFSETS, OFFSET_FOR_LEADER_EPOCH, DELETE_RECORDS, DESCRIBE_PRODUCERS -> NOT_LEADER;
            case LIST_GROUPS, LIST_TRANSACTIONS -> NOTHING_TO_LIST;
            default -> NOT_COORDINATOR;
        };
    }
}
