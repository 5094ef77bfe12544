package io.tarry.protocol.login;

import io.tarry.protocol.net.BadInputException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledExecutorService;
import org.apache.kafka.common.message.SaslAuthenticateResponseData;
import org.apache.kafka.common.message.SaslHandshakeResponseData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.security.auth.KafkaPrincipal;
import org.jspecify.annotations.Nullable;

/**
 * The authentication state of one connection: who the client is, and which requests it may send. The default methods
 * are those of a plaintext listener. Only the connection's event loop changes a session; any thread may call
 * {@link #principal}.
 */
public interface LoginSession {
    LoginSession ANONYMOUS = new LoginSession() {};

    default KafkaPrincipal principal() {
        return KafkaPrincipal.ANONYMOUS;
    }

    /** Whether the client has logged in. This stays true even when the login has expired. */
    default boolean isEstablished() {
        return true;
    }

    /** How long the client has to log in. */
    default long maxLoginMs() {
        return 0;
    }

    /** The largest request that is accepted before the login, or 0 if the usual limit applies. */
    default int maxLoginBytes() {
        return 0;
    }

    /** Throws unless a request of this API may start now. */
    default void admit(ApiKeys api) throws BadInputException {}

    /** The reason to close the connection after the current response, or null if it stays open. */
    default @Nullable BadInputException failure() {
        return null;
    }

    /** Whether the next message is a SASL token with no request header, as after version 0 of SaslHandshake. */
    default boolean expectsBareToken() {
        return false;
    }

    default SaslHandshakeResponseData handshake(String mechanism, short version) {
        return new SaslHandshakeResponseData().setErrorCode(Errors.ILLEGAL_SASL_STATE.code());
    }

    /** Performs one step of a SASL login, and completes on {@code loop}. The future does not fail. */
    default CompletableFuture<SaslAuthenticateResponseData> authenticate(byte[] token, ScheduledExecutorService loop) {
        return CompletableFuture.completedFuture(new SaslAuthenticateResponseData()
                .setErrorCode(Errors.ILLEGAL_SASL_STATE.code())
                .setErrorMessage("No SASL login is under way. Check the client's security.protocol."));
    }
}
