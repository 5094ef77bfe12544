package io.tarry.protocol.api.access;

import io.tarry.broker.access.Acls;
import io.tarry.broker.access.Rights;
import io.tarry.protocol.ApiHandler;
import io.tarry.protocol.Request;
import io.tarry.protocol.WrappedHandler;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.protocol.ApiMessage;

/** A handler behind its row of the {@link AccessTable}. */
record Guarded<Q extends ApiMessage>(ApiHandler<Q> handler, Rule<Q> rule, Acls acls) implements WrappedHandler<Q> {
    @Override
    public CompletableFuture<? extends ApiMessage> handle(Request<Q> request) {
        Rights rights =
                acls.rightsOf(request.principal(), request.remoteAddress().getAddress());
        return rule.apply(new Checked<>(request, request.body(), rights), handler::handle);
    }
}
