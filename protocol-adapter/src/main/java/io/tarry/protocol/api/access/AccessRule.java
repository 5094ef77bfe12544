package io.tarry.protocol.api.access;

import io.tarry.protocol.api.support.AuthorizedRequest;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.protocol.ApiMessage;

/** One check that stands between a request and its handler. */
interface AccessRule<Q extends ApiMessage> {
    /** Throws to refuse the whole request. Otherwise it passes on as much as is allowed, and may amend the answer. */
    CompletableFuture<? extends ApiMessage> apply(AuthorizedRequest<Q> request, Next<Q> next);

    /** The later rules, and then the handler. */
    interface Next<Q extends ApiMessage> {
        CompletableFuture<? extends ApiMessage> handle(AuthorizedRequest<Q> request);
    }

    default AccessRule<Q> and(AccessRule<Q> later) {
        return (request, next) -> apply(request, allowed -> later.apply(allowed, next));
    }
}
