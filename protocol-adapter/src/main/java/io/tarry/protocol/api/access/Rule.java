package io.tarry.protocol.api.access;

import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.protocol.ApiMessage;

/** One check that stands between a request and its handler. */
interface Rule<Q extends ApiMessage> {
    /** Throws to refuse the whole request. Otherwise it passes on as much as is allowed, and may amend the answer. */
    CompletableFuture<? extends ApiMessage> apply(Checked<Q> request, Next<Q> next);

    /** The later rules, and then the handler. */
    interface Next<Q extends ApiMessage> {
        CompletableFuture<? extends ApiMessage> handle(Checked<Q> request);
    }

    default Rule<Q> and(Rule<Q> later) {
        return (request, next) -> apply(request, allowed -> later.apply(allowed, next));
    }
}
