package io.tarry.protocol.login;

import io.netty.channel.Channel;
import io.tarry.broker.access.UserCredentials;
import java.util.Optional;
import java.util.function.Supplier;
import org.apache.kafka.common.security.auth.KafkaPrincipal;

/**
 * How one listener encrypts connections and authenticates clients. The default methods accept everyone, as
 * {@code User:ANONYMOUS}. Thread-safe.
 */
public interface ListenerSecurity {
    ListenerSecurity OPEN = new ListenerSecurity() {};

    /** Sets up a Kafka channel that has no handlers yet, and returns its login session. */
    default LoginSession open(Channel channel, Supplier<UserCredentials> users) {
        return LoginSession.ANONYMOUS;
    }

    default boolean isEncrypted() {
        return false;
    }

    /** Whether clients can authenticate on this listener. */
    default boolean authenticates() {
        return false;
    }

    /** Whether clients are accepted without authenticating. */
    default boolean allowsAnonymous() {
        return true;
    }

    /** Sets up a channel of the HTTP API that has no handlers yet. */
    default void openHttp(Channel channel) {}

    /** Whether {@link #identify} accepts a user name and password. */
    default boolean takesPasswords() {
        return false;
    }

    /**
     * Authenticates an HTTP request with the mechanisms that this listener accepts. This may take milliseconds, or wait
     * for a token issuer's keys.
     *
     * @param authorization the Authorization header, or empty
     */
    default Optional<KafkaPrincipal> identify(Channel channel, String authorization, UserCredentials users) {
        return Optional.of(KafkaPrincipal.ANONYMOUS);
    }
}
