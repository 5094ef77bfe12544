package io.tarry.protocol.login;

import io.netty.handler.ssl.ClientAuth;
import io.netty.handler.ssl.OpenSsl;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.SslProvider;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.KeyStoreException;
import java.security.cert.Certificate;
import java.util.Collections;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLException;
import javax.net.ssl.TrustManagerFactory;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.security.auth.SslEngineFactory;
import org.jspecify.annotations.Nullable;

/** Sets up BoringSSL for a listener. It encrypts several times faster than the JDK, but supports fewer kinds of key and cipher suite. */
final class BoringSslContexts {
    private static final Set<String> KEY_ALGORITHMS = Set.of("RSA", "EC");

    private BoringSslContexts() {}

    /**
     * Returns the context for a listener's keys, or null if the listener is to use the JDK's engine.
     *
     * @throws KafkaException if the settings demand BoringSSL where it cannot work
     */
    static @Nullable SslContext create(SecurityConfig config, SslEngineFactory keys)
            throws GeneralSecurityException, SSLException {
        String engine = config.text(SecurityConfig.ENGINE).toLowerCase(Locale.ROOT);
        ClientAuth clientAuth = clientAuthOf(config);
        // BoringSSL refuses client certificates with an Ed25519 or a P-521 key, and only the operator can know that
        // there are none.
        if (engine.equals("jdk") || (engine.equals("auto") && clientAuth != ClientAuth.NONE)) {
            return null;
        }
        String obstacle = obstacle(config, keys.keystore());
        if (obstacle == null) {
            return build(config, keys, clientAuth);
        }
        if (engine.equals("boringssl")) {
            throw new KafkaException("BoringSSL %s. Set %s to auto or jdk".formatted(obstacle, SecurityConfig.ENGINE));
        }
        return null;
    }

    private static ClientAuth clientAuthOf(SecurityConfig config) {
        return switch (config.text(SecurityConfig.CLIENT_AUTH)) {
            case "required" -> ClientAuth.REQUIRE;
            case "requested" -> ClientAuth.OPTIONAL;
            default -> ClientAuth.NONE;
        };
    }

    /** Returns why BoringSSL cannot serve the listener, or null if it can. */
    private static @Nullable String obstacle(SecurityConfig config, KeyStore keyStore) throws KeyStoreException {
        if (!config.list(SecurityConfig.CIPHER_SUITES).isEmpty()) {
            return "cannot be limited to the " + SecurityConfig.CIPHER_SUITES;
        }
        for (String alias : Collections.list(keyStore.aliases())) {
            Certificate certificate = keyStore.isKeyEntry(alias) ? keyStore.getCertificate(alias) : null;
            if (certificate != null
                    && !KEY_ALGORITHMS.contains(certificate.getPublicKey().getAlgorithm())) {
                return "cannot use a key of the type "
                        + certificate.getPublicKey().getAlgorithm();
            }
        }
        return OpenSsl.isAvailable()
                ? null
                : "cannot be loaded on this system ("
                        + OpenSsl.unavailabilityCause().getMessage() + ")";
    }

    private static SslContext build(SecurityConfig config, SslEngineFactory keys, ClientAuth clientAuth)
            throws GeneralSecurityException, SSLException {
        KeyManagerFactory own = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
        own.init(keys.keystore(), keyPassword(config.given()));
        TrustManagerFactory trusted = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
        trusted.init(keys.truststore());
        return SslContextBuilder.forServer(own)
                .sslProvider(SslProvider.OPENSSL)
                .trustManager(trusted)
                .clientAuth(clientAuth)
                .protocols(config.list(SecurityConfig.PROTOCOLS))
                .build();
    }

    /** As in Kafka, a key without a password of its own has that of its store. */
    private static char @Nullable [] keyPassword(Map<String, String> settings) {
        String password = settings.getOrDefault("ssl.key.password", settings.get("ssl.keystore.password"));
        return password == null ? null : password.trim().toCharArray();
    }
}
