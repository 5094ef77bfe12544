package io.tarry.protocol.login;

import static java.util.Objects.requireNonNull;

import io.tarry.protocol.net.BadInputException;
import javax.net.ssl.SSLEngine;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.security.auth.KafkaPrincipal;
import org.jspecify.annotations.Nullable;

/**
 * The session of a TLS client without SASL. The client is identified by its certificate, or is anonymous if it
 * presented none and none is required.
 */
final class TlsLoginSession implements LoginSession {
    private final ListenerTls tls;
    private final SSLEngine engine;
    private volatile @Nullable KafkaPrincipal principal;

    TlsLoginSession(ListenerTls tls, SSLEngine engine) {
        this.tls = tls;
        this.engine = engine;
    }

    /**
     * Takes the principal from the certificate. A request can arrive only after the TLS handshake, which has its own
     * time limit.
     */
    @Override
    public void admit(ApiKeys api) throws BadInputException {
        if (principal == null) {
            principal = tls.principalOf(engine).orElse(KafkaPrincipal.ANONYMOUS);
        }
    }

    @Override
    public KafkaPrincipal principal() {
        return requireNonNull(principal);
    }
}
