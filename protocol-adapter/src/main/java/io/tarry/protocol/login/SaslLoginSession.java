package io.tarry.protocol.login;

import static java.util.Objects.requireNonNull;

import io.tarry.broker.access.UserCredentials;
import io.tarry.protocol.net.BadInputException;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import javax.security.sasl.SaslException;
import javax.security.sasl.SaslServer;
import org.apache.kafka.common.message.SaslAuthenticateResponseData;
import org.apache.kafka.common.message.SaslHandshakeResponseData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.security.auth.KafkaPrincipal;
import org.jspecify.annotations.Nullable;

/**
 * The SASL state of one connection, for its first login and any re-authentications. Tokens are checked on the login
 * threads, not on the event loop.
 */
final class SaslLoginSession implements LoginSession {
    private static final String REFUSAL =
            "Authentication failed: the name, password or token is wrong, or it has expired.";

    private final SaslMechanisms mechanisms;
    /**
     * Looked up for each login, because a connection can outlive the log whose users it first authenticated against.
     */
    private final Supplier<UserCredentials> users;

    private final SecurityConfig config;
    private final Executor threads;

    private volatile @Nullable KafkaPrincipal principal;
    private String mechanism = "";
    private boolean bareTokens;
    private long loggedInAtNs;
    private long lifetimeMs;
    private @Nullable BadInputException failure;

    /** Null unless a login is under way. */
    private @Nullable SaslServer login;

    SaslLoginSession(
            SaslMechanisms mechanisms, Supplier<UserCredentials> users, SecurityConfig config, Executor threads) {
        this.mechanisms = mechanisms;
        this.users = users;
        this.config = config;
        this.threads = threads;
    }

    @Override
    public KafkaPrincipal principal() {
        return requireNonNull(principal, "The client has not logged in");
    }

    @Override
    public boolean isEstablished() {
        return principal != null;
    }

    @Override
    public long maxLoginMs() {
        return config.number(SecurityConfig.MAX_LOGIN_MS);
    }

    @Override
    public int maxLoginBytes() {
        return (int) config.number(SecurityConfig.MAX_LOGIN_BYTES);
    }

    @Override
    public @Nullable BadInputException failure() {
        return failure;
    }

    @Override
    public boolean expectsBareToken() {
        return login != null && bareTokens;
    }

    @Override
    public void admit(ApiKeys api) throws BadInputException {
        if (failure != null) {
            throw failure;
        }
        boolean logsIn = login != null
                ? api == ApiKeys.SASL_AUTHENTICATE
                : api == ApiKeys.SASL_HANDSHAKE || (api == ApiKeys.API_VERSIONS && principal == null);
        if (logsIn) {
            return;
        }
        if (principal == null || login != null) {
            throw new BadInputException(
                    "it sent %s without having logged in. Set security.protocol and sasl.mechanism in the client.",
                    api.name);
        }
        if (lifetimeMs > 0 && TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - loggedInAtNs) >= lifetimeMs) {
            throw new BadInputException("its login has expired, and it did not renew it. It may connect again.");
        }
    }

    @Override
    public SaslHandshakeResponseData handshake(String wanted, short version) {
        var answer = new SaslHandshakeResponseData().setMechanisms(mechanisms.names());
        if (!mechanisms.names().contains(wanted) || (principal != null && !wanted.equals(mechanism))) {
            failure = new BadInputException(
                    "it asked for a SASL mechanism that it cannot use. This listener has %s.", mechanisms.names());
            return answer.setErrorCode(Errors.UNSUPPORTED_SASL_MECHANISM.code());
        }
        mechanism = wanted;
        bareTokens = version == 0;
        login = mechanisms.newServer(wanted, users.get());
        return answer;
    }

    @Override
    public CompletableFuture<SaslAuthenticateResponseData> authenticate(byte[] token, ScheduledExecutorService loop) {
        SaslServer server = login;
        if (server == null) {
            return LoginSession.super.authenticate(token, loop);
        }
        return CompletableFuture.supplyAsync(() -> evaluate(server, token), threads)
                .thenComposeAsync(
                        challenge -> challenge.isPresent() && (!server.isComplete() || complete(server))
                                ? CompletableFuture.completedFuture(new SaslAuthenticateResponseData()
                                        .setErrorMessage("")
                                        .setAuthBytes(challenge.get())
                                        .setSessionLifetimeMs(server.isComplete() ? lifetimeMs : 0))
                                : refuse(loop),
                        loop);
    }

    /**
     * Returns the next challenge, or empty if the login has failed. The cause is not logged, since its message may
     * quote the token.
     */
    private Optional<byte[]> evaluate(SaslServer server, byte[] token) {
        try {
            return token.length > maxLoginBytes() ? Optional.empty() : Optional.of(server.evaluateResponse(token));
        } catch (SaslException | RuntimeException refused) {
            return Optional.empty();
        }
    }

    /** Records a successful login. Returns false if a re-authentication is for a different principal. */
    private boolean complete(SaslServer server) {
        var proven = new KafkaPrincipal(KafkaPrincipal.USER_TYPE, server.getAuthorizationID());
        if (principal != null && !principal.equals(proven)) {
            return false;
        }
        lifetimeMs = config.number(SecurityConfig.MAX_SESSION_MS);
        if (server.getNegotiatedProperty("CREDENTIAL.LIFETIME.MS") instanceof Long expiresAtMs) {
            long leftMs = Math.max(expiresAtMs - System.currentTimeMillis(), 1);
            lifetimeMs = lifetimeMs == 0 ? leftMs : Math.min(lifetimeMs, leftMs);
        }
        loggedInAtNs = System.nanoTime();
        principal = proven;
        login = null;
        return true;
    }

    /** Fails the login after a delay, which slows down password guessing and clients that retry in a loop. */
    private CompletableFuture<SaslAuthenticateResponseData> refuse(ScheduledExecutorService loop) {
        var answer = new CompletableFuture<SaslAuthenticateResponseData>();
        var unused = loop.schedule(
                () -> {
                    failure = new BadInputException(
                            "its %s login failed. Check its name, and its password or token.", mechanism);
                    return answer.complete(new SaslAuthenticateResponseData()
                            .setErrorCode(Errors.SASL_AUTHENTICATION_FAILED.code())
                            .setErrorMessage(REFUSAL));
                },
                config.number(SecurityConfig.FAILURE_DELAY_MS),
                TimeUnit.MILLISECONDS);
        return answer;
    }
}
