package io.tarry.protocol.login;

import static java.util.Objects.requireNonNull;

import io.netty.channel.Channel;
import io.netty.handler.ssl.SslHandler;
import io.tarry.broker.access.UserCredentials;
import io.tarry.protocol.net.BadInputException;
import java.util.Optional;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.Supplier;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLPeerUnverifiedException;
import org.apache.kafka.common.security.auth.KafkaPrincipal;
import org.apache.kafka.common.security.auth.SecurityProtocol;
import org.jspecify.annotations.Nullable;

/**
 * A listener with TLS, SASL or both. With SASL, a client certificate does not identify the client, which must still log
 * in.
 */
final class SecuredListener implements ListenerSecurity {
    private final SecurityConfig config;
    private final Supplier<ScheduledExecutorService> threads;
    private final @Nullable ListenerTls tls;
    private final @Nullable SaslMechanisms mechanisms;

    SecuredListener(SecurityProtocol protocol, SecurityConfig config, Supplier<ScheduledExecutorService> threads) {
        this.config = config;
        this.threads = threads;
        tls = protocol == SecurityProtocol.SASL_PLAINTEXT ? null : new ListenerTls(config);
        mechanisms = protocol == SecurityProtocol.SSL ? null : new SaslMechanisms(config);
    }

    Optional<ListenerTls> tls() {
        return Optional.ofNullable(tls);
    }

    @Override
    public LoginSession open(Channel channel, Supplier<UserCredentials> users) {
        SSLEngine engine = tls == null ? null : encrypt(channel, tls);
        return mechanisms == null
                ? new TlsLoginSession(requireNonNull(tls), requireNonNull(engine))
                : new SaslLoginSession(mechanisms, users, config, threads.get());
    }

    @Override
    public void openHttp(Channel channel) {
        if (tls != null) {
            SSLEngine engine = encrypt(channel, tls);
            if (engine.getNeedClientAuth()) {
                // Health probes have no certificate. For all other routes, identify demands one.
                engine.setWantClientAuth(true);
            }
        }
    }

    private SSLEngine encrypt(Channel channel, ListenerTls keys) {
        SslHandler handler = keys.newHandler(channel.alloc(), threads.get());
        handler.setHandshakeTimeoutMillis(config.number(SecurityConfig.MAX_LOGIN_MS));
        channel.pipeline().addLast(handler);
        return handler.engine();
    }

    @Override
    public boolean isEncrypted() {
        return tls != null;
    }

    @Override
    public boolean authenticates() {
        return mechanisms != null || !config.text(SecurityConfig.CLIENT_AUTH).equals("none");
    }

    @Override
    public boolean allowsAnonymous() {
        return mechanisms == null && !config.text(SecurityConfig.CLIENT_AUTH).equals("required");
    }

    @Override
    public boolean takesPasswords() {
        return mechanisms != null && mechanisms.takePasswords();
    }

    @Override
    public Optional<KafkaPrincipal> identify(Channel channel, String authorization, UserCredentials users) {
        if (mechanisms != null) {
            boolean needsCertificate =
                    tls != null && config.text(SecurityConfig.CLIENT_AUTH).equals("required");
            return needsCertificate && !hasCertificate(channel)
                    ? Optional.empty()
                    : mechanisms
                            .userOf(authorization, users)
                            .map(name -> new KafkaPrincipal(KafkaPrincipal.USER_TYPE, name));
        }
        if (!authenticates()) {
            return Optional.of(KafkaPrincipal.ANONYMOUS);
        }
        try {
            // A channel that has closed has no handlers.
            SslHandler handler = channel.pipeline().get(SslHandler.class);
            return handler == null ? Optional.empty() : requireNonNull(tls).principalOf(handler.engine());
        } catch (BadInputException noName) {
            return Optional.empty();
        }
    }

    private static boolean hasCertificate(Channel channel) {
        try {
            SslHandler handler = channel.pipeline().get(SslHandler.class);
            return handler != null && handler.engine().getSession().getPeerCertificates().length > 0;
        } catch (SSLPeerUnverifiedException none) {
            return false;
        }
    }
}
