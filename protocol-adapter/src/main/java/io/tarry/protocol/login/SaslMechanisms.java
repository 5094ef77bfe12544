package io.tarry.protocol.login;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.tarry.broker.access.UserCredentials;
import java.security.NoSuchAlgorithmException;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import javax.security.auth.callback.Callback;
import javax.security.auth.callback.NameCallback;
import javax.security.auth.login.AppConfigurationEntry;
import javax.security.sasl.SaslServer;
import org.apache.kafka.common.security.auth.AuthenticateCallbackHandler;
import org.apache.kafka.common.security.oauthbearer.OAuthBearerToken;
import org.apache.kafka.common.security.oauthbearer.OAuthBearerValidatorCallback;
import org.apache.kafka.common.security.oauthbearer.internals.OAuthBearerSaslServer;
import org.apache.kafka.common.security.plain.PlainAuthenticateCallback;
import org.apache.kafka.common.security.plain.internals.PlainSaslServer;
import org.apache.kafka.common.security.scram.internals.ScramMechanism;
import org.jspecify.annotations.Nullable;

/** One listener's SASL mechanisms, backed by Tarry's users. Thread-safe. */
final class SaslMechanisms {
    private final List<String> names;
    private final @Nullable OAuthTokenValidator tokens;

    SaslMechanisms(SecurityConfig config) {
        names = config.list(SecurityConfig.MECHANISMS);
        tokens = names.contains(SecurityConfig.OAUTHBEARER) ? new OAuthTokenValidator(config) : null;
    }

    List<String> names() {
        return names;
    }

    boolean takePasswords() {
        return !names.stream().allMatch(SecurityConfig.OAUTHBEARER::equals);
    }

    /** Creates the server side of one login, for one of the mechanisms in {@link #names}. */
    SaslServer newServer(String name, UserCredentials users) {
        var callbackHandler = new Callbacks(users, tokens);
        try {
            return switch (name) {
                case SecurityConfig.PLAIN -> new PlainSaslServer(callbackHandler);
                case SecurityConfig.OAUTHBEARER -> new OAuthBearerSaslServer(callbackHandler);
                default -> new ScramServer(ScramMechanism.forMechanismName(name), users);
            };
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException("This JVM cannot do " + name + ". Use another.", e);
        }
    }

    /** Returns the user that an HTTP Authorization header authenticates, or empty if it is invalid. */
    Optional<String> userOf(String authorization, UserCredentials users) {
        String[] schemeAndProof = authorization.split(" +", 2);
        String proof = schemeAndProof[schemeAndProof.length - 1];
        if (tokens != null && schemeAndProof[0].equalsIgnoreCase("Bearer")) {
            return tokens.check(proof).map(OAuthBearerToken::principalName);
        }
        if (!takePasswords() || !schemeAndProof[0].equalsIgnoreCase("Basic")) {
            return Optional.empty();
        }
        try {
            String[] pair = new String(Base64.getDecoder().decode(proof), UTF_8).split(":", 2);
            return pair.length == 2 && users.hasPassword(pair[0], pair[1]) ? Optional.of(pair[0]) : Optional.empty();
        } catch (IllegalArgumentException notBase64) {
            return Optional.empty();
        }
    }

    /**
     * Handles the callbacks of Kafka's SASL servers. A callback about OAuth extensions is ignored, so no extension is
     * accepted.
     */
    private record Callbacks(
            UserCredentials users, @Nullable OAuthTokenValidator tokens) implements AuthenticateCallbackHandler {
        @Override
        public void handle(Callback[] callbacks) {
            String name = callbacks[0] instanceof NameCallback asked ? asked.getDefaultName() : "";
            Callback callback = callbacks[callbacks.length - 1];
            if (callback instanceof PlainAuthenticateCallback plain) {
                plain.authenticated(users.hasPassword(name, new String(plain.password())));
            } else if (callback instanceof OAuthBearerValidatorCallback bearer) {
                requireNonNull(tokens)
                        .check(bearer.tokenValue())
                        .ifPresentOrElse(bearer::token, () -> bearer.error("invalid_token", null, null));
            }
        }

        @Override
        public void configure(Map<String, ?> settings, String saslMechanism, List<AppConfigurationEntry> entries) {}

        @Override
        public void close() {}
    }
}
