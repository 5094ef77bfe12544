package io.tarry.protocol.connection;

import io.tarry.protocol.handler.ApiHandler;
import io.tarry.protocol.handler.Request;
import io.tarry.protocol.login.LoginSession;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.message.SaslAuthenticateRequestData;
import org.apache.kafka.common.message.SaslAuthenticateResponseData;
import org.apache.kafka.common.message.SaslHandshakeRequestData;
import org.apache.kafka.common.message.SaslHandshakeResponseData;
import org.apache.kafka.common.protocol.ApiKeys;

/**
 * Passes the two SASL requests to the connection's {@link LoginSession}. They need no permission, and are never
 * forwarded to another node.
 */
public final class LoginHandlers {
    private LoginHandlers() {}

    public static List<ApiHandler<?>> all() {
        return List.of(new Handshake(), new Authenticate());
    }

    private static LoginSession sessionOf(Request<?> request) {
        return ((InFlightRequest) request).session();
    }

    private static final class Handshake implements ApiHandler<SaslHandshakeRequestData> {
        @Override
        public ApiKeys key() {
            return ApiKeys.SASL_HANDSHAKE;
        }

        @Override
        public CompletableFuture<SaslHandshakeResponseData> handle(Request<SaslHandshakeRequestData> request) {
            return CompletableFuture.completedFuture(
                    sessionOf(request).handshake(request.body().mechanism(), request.version()));
        }
    }

    private static final class Authenticate implements ApiHandler<SaslAuthenticateRequestData> {
        @Override
        public ApiKeys key() {
            return ApiKeys.SASL_AUTHENTICATE;
        }

        @Override
        public CompletableFuture<SaslAuthenticateResponseData> handle(Request<SaslAuthenticateRequestData> request) {
            return sessionOf(request).authenticate(request.body().authBytes(), request.eventLoop());
        }
    }
}
