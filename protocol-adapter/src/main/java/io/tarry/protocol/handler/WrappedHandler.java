package io.tarry.protocol.handler;

import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.ApiMessage;

/** A handler that wraps another, and serves the same versions of the same API. */
public interface WrappedHandler<Q extends ApiMessage> extends ApiHandler<Q> {
    ApiHandler<Q> handler();

    @Override
    default ApiKeys key() {
        return handler().key();
    }

    @Override
    default short oldestVersion() {
        return handler().oldestVersion();
    }

    @Override
    default short latestVersion() {
        return handler().latestVersion();
    }

    @Override
    default Pipelining pipelining() {
        return handler().pipelining();
    }
}
