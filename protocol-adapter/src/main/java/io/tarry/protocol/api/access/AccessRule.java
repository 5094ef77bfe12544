package io.tarry.protocol.api.access;

import io.tarry.protocol.api.support.AuthorizedRequest;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.protocol.ApiMessage;

/** An authorization check that runs before a request's handler. */
interface AccessRule<Q extends ApiMessage> {
    /**
     * Throws to refuse the whole request. Otherwise passes the authorized part of the request to {@code next}, and may
     * amend the response.
     */
    CompletableFuture<? extends ApiMessage> apply(AuthorizedRequest<Q> request, Next<Q> next);

    /** The remaining rules, followed by the handler. */
    interface Next<Q extends ApiMessage> {
        CompletableFuture<? extends ApiMessage> handle(AuthorizedRequest<Q> request);
    }

    default AccessRule<Q> and(AccessRule<Q> later) {
        return (request, next) -> apply(request, allowed -> later.apply(allowed, next));
    }
}
