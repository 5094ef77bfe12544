package io.tarry.protocol.api.group;

import io.tarry.coordinator.group.Caller;
import io.tarry.protocol.ApiHandler;
import io.tarry.protocol.Request;
import io.tarry.protocol.api.access.Checked;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.protocol.ApiMessage;

/** A handler that passes its request on to the coordinator, which wants to know who is asking. */
interface GroupHandler<Q extends ApiMessage> extends ApiHandler<Q> {
    CompletableFuture<? extends ApiMessage> handle(Request<Q> request, Caller caller);

    @Override
    default CompletableFuture<? extends ApiMessage> handle(Request<Q> request) {
        var caller = new Caller(
                request.clientId(),
                request.remoteAddress().getAddress(),
                key().id,
                request.version(),
                Checked.rightsOf(request));
        return handle(request, caller);
    }

    /** For an answer that waits for other members, which can take minutes: a client that leaves frees its connection. */
    static <T> CompletableFuture<T> whileConnected(Request<?> request, CompletableFuture<T> answer) {
        request.onDisconnect(() -> answer.cancel(/* mayInterruptIfRunning= */ false));
        return answer;
    }
}
