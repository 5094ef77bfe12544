package io.tarry.protocol.login;

import io.netty.channel.Channel;
import io.tarry.broker.access.UserCredentials;
import java.util.Optional;
import java.util.function.Supplier;
import org.apache.kafka.common.security.auth.KafkaPrincipal;

/** How the clients of one listener get in. The defaults let in anyone, as {@code User:ANONYMOUS}. Thread-safe. */
public interface ListenerSecurity {
    ListenerSecurity OPEN = new ListenerSecurity() {};

    /** Prepares a channel that has no handler yet. */
    default LoginSession open(Channel channel, Supplier<UserCredentials> users) {
        return LoginSession.ANONYMOUS;
    }

    default boolean isEncrypted() {
        return false;
    }

    /** Whether a client can prove a name here. */
    default boolean authenticates() {
        return false;
    }

    /** Whether a client gets in without doing so. */
    default boolean allowsAnonymous() {
        return true;
    }

    /** Prepares a channel of the HTTP API, which has no handler yet. */
    default void openHttp(Channel channel) {}

    /** Whether {@link #identify} takes a name and a password. */
    default boolean takesPasswords() {
        return false;
    }

    /**
     * Finds out who sent an HTTP request, by the proofs that this listener takes. It may take milliseconds, or wait for
     * a token issuer's keys.
     *
     * @param authorization the header of that name, or empty
     */
    default Optional<KafkaPrincipal> identify(Channel channel, String authorization, UserCredentials users) {
        return Optional.of(KafkaPrincipal.ANONYMOUS);
    }
}
