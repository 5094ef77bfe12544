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
 * Who one connection's client is, and whether it may send a request yet. The defaults are those of a plaintext
 * listener. Only the connection's event loop changes a session; any thread may ask for its {@link #principal}.
 */
public interface LoginSession {
    LoginSession ANONYMOUS = new LoginSession() {};

    default KafkaPrincipal principal() {
        return KafkaPrincipal.ANONYMOUS;
    }

    /** Whether the client has got in, even if it has to log in again by now. */
    default boolean isEstablished() {
        return true;
    }

    /** How long the client has to get in. */
    default long maxLoginMs() {
        return 0;
    }

    /** The largest frame until then, or 0 if the usual limit holds. */
    default int maxLoginBytes() {
        return 0;
    }

    /** Throws unless a request of this API may start now. */
    default void admit(ApiKeys api) throws BadInputException {}

    /** Why the connection must close once it has been answered, or null if it goes on. */
    default @Nullable BadInputException failure() {
        return null;
    }

    /** Whether the next frame is a SASL token with no header, as after version 0 of the handshake. */
    default boolean expectsBareToken() {
        return false;
    }

    default SaslHandshakeResponseData handshake(String mechanism, short version) {
        return new SaslHandshakeResponseData().setErrorCode(Errors.ILLEGAL_SASL_STATE.code());
    }

    /** Takes one step of a login, and completes on {@code loop}. The future does not fail. */
    default CompletableFuture<SaslAuthenticateResponseData> authenticate(byte[] token, ScheduledExecutorService loop) {
        return CompletableFuture.completedFuture(new SaslAuthenticateResponseData()
                .setErrorCode(Errors.ILLEGAL_SASL_STATE.code())
                .setErrorMessage("No SASL login is under way. Check the client's security.protocol."));
    }
}
