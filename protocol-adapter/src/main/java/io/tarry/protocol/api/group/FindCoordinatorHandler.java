package io.tarry.protocol.api.group;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.tarry.broker.Broker;
import io.tarry.protocol.api.support.ClusterView;
import io.tarry.protocol.handler.ApiHandler;
import io.tarry.protocol.handler.Request;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.errors.InvalidRequestException;
import org.apache.kafka.common.message.FindCoordinatorRequestData;
import org.apache.kafka.common.message.FindCoordinatorResponseData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.requests.FindCoordinatorRequest;
import org.apache.kafka.common.requests.FindCoordinatorRequest.CoordinatorType;
import org.apache.kafka.common.requests.FindCoordinatorResponse;

/** Returns the leader of shard 0 as the coordinator of every group and every transactional id. */
record FindCoordinatorHandler(Broker broker) implements ApiHandler<FindCoordinatorRequestData> {
    @Override
    public ApiKeys key() {
        return ApiKeys.FIND_COORDINATOR;
    }

    @Override
    public CompletableFuture<FindCoordinatorResponseData> handle(Request<FindCoordinatorRequestData> request) {
        if (CoordinatorType.forId(request.body().keyType()) == CoordinatorType.SHARE) {
            throw new InvalidRequestException(
                    "Tarry has no share coordinator for other brokers. Ask for the group's coordinator.");
        }
        Node node = ClusterView.of(broker, request).controller();
        Errors error = node.isEmpty() ? Errors.COORDINATOR_NOT_AVAILABLE : Errors.NONE;
        if (request.version() < FindCoordinatorRequest.MIN_BATCHED_VERSION) {
            return completedFuture(
                    FindCoordinatorResponse.prepareOldResponse(error, node).data());
        }
        return completedFuture(new FindCoordinatorResponseData()
                .setCoordinators(request.body().coordinatorKeys().stream()
                        .map(key -> new FindCoordinatorResponseData.Coordinator()
                                .setKey(key)
                                .setErrorCode(error.code())
                                .setNodeId(node.id())
                                .setHost(node.host())
                                .setPort(node.port()))
                        .toList()));
    }
}
