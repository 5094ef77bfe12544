package io.tarry.protocol.api;

import io.tarry.broker.Broker;
import io.tarry.protocol.ApiHandler;
import io.tarry.protocol.ForwardedRequest;
import io.tarry.protocol.Request;
import io.tarry.protocol.WrappedHandler;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.message.DescribeConfigsRequestData;
import org.apache.kafka.common.message.InitProducerIdRequestData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.Errors;

/** A handler on a node that may not lead. The leader answers everything itself, and {@link Route} says what the others do. */
record Routed<Q extends ApiMessage>(ApiHandler<Q> handler, Broker broker) implements WrappedHandler<Q> {
    /** A client that asks where the leader is must soon hear that there is none, if that has gone silent. */
    private static final long QUESTION_TIMEOUT_MS = 1000;

    private static final long CHANGE_TIMEOUT_MS = 20_000;

    /** What a follower does with a request. */
    private enum Route {
        /** It answers. */
        HERE,
        /** It asks the leader, which is never stale, and answers as well as it can if there is none. */
        ASK_LEADER,
        /** Clients send these to any node, and expect it to pass them on. */
        TELL_LEADER,
        NOT_LEADER,
        NOT_COORDINATOR,
        /** Clients ask every node, and add the answers up. */
        NOTHING_TO_LIST
    }

    private static Route routeOf(ApiMessage request) {
        if (request instanceof InitProducerIdRequestData init) {
            return init.transactionalId() == null ? Route.ASK_LEADER : Route.NOT_COORDINATOR;
        }
        if (request instanceof DescribeConfigsRequestData describe
                && describe.resources().stream()
                        .anyMatch(each -> each.resourceType() == ConfigResource.Type.BROKER.id()
                                && !each.resourceName().isEmpty())) {
            return Route.HERE;
        }
        return switch (ApiKeys.forId(request.apiKey())) {
            case FETCH, SHARE_FETCH, SHARE_ACKNOWLEDGE, DESCRIBE_LOG_DIRS, ALTER_REPLICA_LOG_DIRS, FIND_COORDINATOR ->
                Route.HERE;
            case METADATA,
                    DESCRIBE_CLUSTER,
                    DESCRIBE_QUORUM,
                    DESCRIBE_TOPIC_PARTITIONS,
                    DESCRIBE_CONFIGS,
                    LIST_CONFIG_RESOURCES,
                    DESCRIBE_ACLS,
                    DESCRIBE_CLIENT_QUOTAS,
                    DESCRIBE_USER_SCRAM_CREDENTIALS,
                    LIST_PARTITION_REASSIGNMENTS -> Route.ASK_LEADER;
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
                    ALTER_PARTITION_REASSIGNMENTS -> Route.TELL_LEADER;
            case PRODUCE, LIST_OFFSETS, OFFSET_FOR_LEADER_EPOCH, DELETE_RECORDS, DESCRIBE_PRODUCERS -> Route.NOT_LEADER;
            case LIST_GROUPS, LIST_TRANSACTIONS -> Route.NOTHING_TO_LIST;
            default -> Route.NOT_COORDINATOR;
        };
    }

    @Override
    public CompletableFuture<? extends ApiMessage> handle(Request<Q> request) {
        if (!(request instanceof ForwardedRequest)) {
            hangUpIfCutOff();
        }
        return switch (broker.store().isLeading() ? Route.HERE : routeOf(request.body())) {
            case HERE -> handler.handle(request);
            case ASK_LEADER ->
                forward(request, QUESTION_TIMEOUT_MS)
                        .exceptionallyComposeAsync(
                                failure -> {
                                    hangUpIfCutOff();
                                    return handler.handle(ForwardedRequest.of(request))
                                            .thenApply(answer -> answer);
                                },
                                request.eventLoop());
            case TELL_LEADER ->
                forward(request, CHANGE_TIMEOUT_MS).exceptionally(failure -> {
                    throw Errors.NOT_CONTROLLER.exception(
                            "The cluster's leader did not answer, and may yet make the change. Try again.");
                });
            case NOT_LEADER -> throw Errors.NOT_LEADER_OR_FOLLOWER.exception();
            case NOT_COORDINATOR -> throw Errors.NOT_COORDINATOR.exception();
            case NOTHING_TO_LIST ->
                CompletableFuture.completedFuture(key().messageType.newResponse());
        };
    }

    /**
     * A client asks the same node for as long as that answers, even if only with errors. And from its metadata, the client
     * would learn to forget the nodes that this one cannot see.
     */
    private void hangUpIfCutOff() {
        if (broker.cluster().isCutOff()) {
            throw new CancellationException();
        }
    }

    private CompletableFuture<ApiMessage> forward(Request<Q> request, long timeoutMs) {
        if (request instanceof ForwardedRequest) { // Two nodes may each take the other for the leader.
            return CompletableFuture.failedFuture(Errors.NOT_CONTROLLER.exception());
        }
        ForwardedRequest<Q> forwarded = ForwardedRequest.of(request);
        return broker.cluster()
                .forward(forwarded.encode(), timeoutMs)
                .thenApplyAsync(forwarded::decodeAnswer, request.eventLoop());
    }
}
