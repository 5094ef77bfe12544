package io.tarry.protocol.api.group;

import io.tarry.coordinator.group.state.GroupRequestContext;
import io.tarry.protocol.api.support.AuthorizedRequest;
import io.tarry.protocol.handler.ApiHandler;
import io.tarry.protocol.handler.Request;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.protocol.ApiMessage;

/** A handler that passes its request to the group coordinator, with a context that identifies the client. */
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
     * Cancels the result if the client disconnects. Use this for a request that waits for other members, which can take
     * minutes, so that the connection is freed at once.
     */
    static <T> CompletableFuture<T> whileConnected(Request<?> request, CompletableFuture<T> answer) {
        request.onDisconnect(() -> answer.cancel(/* mayInterruptIfRunning= */ false));
        return answer;
    }
}
