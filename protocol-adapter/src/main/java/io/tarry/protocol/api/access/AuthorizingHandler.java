package io.tarry.protocol.api.access;

import io.tarry.broker.access.Acls;
import io.tarry.broker.access.Permissions;
import io.tarry.protocol.api.support.AuthorizedRequest;
import io.tarry.protocol.handler.ApiHandler;
import io.tarry.protocol.handler.Request;
import io.tarry.protocol.handler.WrappedHandler;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.protocol.ApiMessage;

/** Applies an API's rules from the {@link AccessTable} before calling its handler. */
record AuthorizingHandler<Q extends ApiMessage>(ApiHandler<Q> handler, AccessRule<Q> rule, Acls acls)
        implements WrappedHandler<Q> {
    @Override
    public CompletableFuture<? extends ApiMessage> handle(Request<Q> request) {
        Permissions permissions =
                acls.permissionsOf(request.principal(), request.remoteAddress().getAddress());
        return rule.apply(new AuthorizedRequest<>(request, request.body(), permissions), handler::handle);
    }
}
