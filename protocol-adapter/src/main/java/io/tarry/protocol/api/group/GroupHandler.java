package io.tarry.protocol.api.group;

import io.tarry.coordinator.group.state.GroupRequestContext;
import io.tarry.protocol.api.support.AuthorizedRequest;
import io.tarry.protocol.handler.ApiHandler;
import io.tarry.protocol.handler.Request;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.protocol.ApiMessage;

/** A handler that passes its request on to the coordinator, which wants to know who is asking. */
interface GroupHandler<Q extends ApiMessage> extends ApiHandler<Q> {
    CompletableFuture<? extends ApiMessage> handle(Request<Q> request, GroupRequestContext context);

    @Override
    default CompletableFuture<? extends ApiMessage> handle(Request<Q> request) {
        var context = new GroupRequestContext(
                request.clientId(),
                request.remoteAddress().getAddress(),
                key().id,
                request.version(),
                AuthorizedRequest.permissionsOf(request));
        return handle(request, context);
    }

    /**
     * For an answer that waits for other members, which can take minutes: a client that leaves frees its connection.
     */
    static <T> CompletableFuture<T> whileConnected(Request<?> request, CompletableFuture<T> answer) {
        request.onDisconnect(() -> answer.cancel(/* mayInterruptIfRunning= */ false));
        return answer;
    }
}
