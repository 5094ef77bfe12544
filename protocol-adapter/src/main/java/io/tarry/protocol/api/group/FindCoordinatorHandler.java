package io.tarry.protocol.api.group;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.tarry.protocol.ApiHandler;
import io.tarry.protocol.Request;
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

/** Names this node for every group and every transactional id. */
record FindCoordinatorHandler(int nodeId) implements ApiHandler<FindCoordinatorRequestData> {
    @Override
    public ApiKeys key() {
        return ApiKeys.FIND_COORDINATOR;
    }

    @Override
    public CompletableFuture<FindCoordinatorResponseData> handle(Request<FindCoordinatorRequestData> request) {
        if (CoordinatorType.forId(request.body().keyType()) == CoordinatorType.SHARE) {
            throw new InvalidRequestException("This version of Tarry has no share groups.");
        }
        var node = new Node(nodeId, request.advertisedHost(), request.advertisedPort());
        if (request.version() < FindCoordinatorRequest.MIN_BATCHED_VERSION) {
            return completedFuture(FindCoordinatorResponse.prepareOldResponse(Errors.NONE, node)
                    .data());
        }
        return completedFuture(new FindCoordinatorResponseData()
                .setCoordinators(request.body().coordinatorKeys().stream()
                        .map(key -> new FindCoordinatorResponseData.Coordinator()
                                .setKey(key)
                                .setNodeId(node.id())
                                .setHost(node.host())
                                .setPort(node.port()))
                        .toList()));
    }
}
