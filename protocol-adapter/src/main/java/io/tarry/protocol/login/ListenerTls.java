package io.tarry.protocol.login;

import io.netty.buffer.ByteBufAllocator;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslHandler;
import io.tarry.protocol.net.BadInputException;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.security.GeneralSecurityException;
import java.util.Collections;
import java.util.Map;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.concurrent.Executor;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLPeerUnverifiedException;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.security.auth.KafkaPrincipal;
import org.apache.kafka.common.security.ssl.DefaultSslEngineFactory;
import org.apache.kafka.common.security.ssl.SslPrincipalMapper;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One listener's TLS key store and trust store, loaded by Kafka's own code. Thread-safe. */
final class ListenerTls {
    private static final Logger LOG = LoggerFactory.getLogger(ListenerTls.class);

    private final Map<String, Object> kafkaSettings;
    private final SslPrincipalMapper mapper;
    private final SecurityConfig config;
    private volatile Loaded loaded;

    /** The keys as of one reading of the files. {@code boringSsl} is null if the listener uses the JDK's engine. */
    private record Loaded(
            DefaultSslEngineFactory jdk, @Nullable SslContext boringSsl) {}

    /** The last reload error that was logged. Used only by the reload task. */
    private String lastError = "";

    ListenerTls(SecurityConfig config) {
        this.config = config;
        Map<String, String> given = config.given();
        if (!given.containsKey(SecurityConfig.KEYSTORE) && !given.containsKey(SecurityConfig.KEYSTORE_KEY)) {
            throw config.wrong(
                    "It needs a key and a certificate. Set " + SecurityConfig.KEYSTORE + " and ssl.keystore.type.");
        }
        String clientAuth = config.text(SecurityConfig.CLIENT_AUTH);
        if (!clientAuth.equals("none")
                && !given.containsKey(SecurityConfig.TRUSTSTORE)
                && !given.containsKey(SecurityConfig.TRUSTED_CERTIFICATES)) {
            throw config.wrong(
                    "It would believe any public authority's certificates. Set " + SecurityConfig.TRUSTSTORE + ".");
        }
        kafkaSettings = new ConfigDef().withClientSslSupport().parse(given);
        kafkaSettings.put(SecurityConfig.CLIENT_AUTH, clientAuth);
        try {
            mapper = SslPrincipalMapper.fromRules(config.text(SecurityConfig.MAPPING_RULES));
            loaded = load();
        } catch (KafkaException | IllegalArgumentException | GeneralSecurityException | SSLException e) {
            throw config.wrong(explain(e) + " Check its ssl settings, and the types and passwords of its files.");
        }
    }

    private Loaded load() throws GeneralSecurityException, SSLException {
        var factory = new DefaultSslEngineFactory();
        factory.configure(kafkaSettings);
        boolean hasKey = false;
        for (String alias : Collections.list(factory.keystore().aliases())) {
            hasKey |= factory.keystore().isKeyEntry(alias);
        }
        if (!hasKey) {
            throw new KafkaException("The key store has no private key");
        }
        factory.createServerSslEngine("", 0); // Creating an engine is the only step that validates the cipher suites.
        return new Loaded(factory, BoringSslContexts.create(config, factory));
    }

    private static String explain(Throwable failure) {
        var causes = new StringJoiner(": ", "", ".");
        for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
            causes.add(
                    cause instanceof NoSuchFileException
                            ? "there is no such file"
                            : String.valueOf(cause.getMessage()));
        }
        return causes.toString();
    }

    /**
     * Reloads the TLS files if they have changed. Open connections are unaffected. If the new files cannot be loaded,
     * for example because one is only half written, the old keys stay in use.
     */
    void reloadIfChanged() {
        try {
            if (loaded.jdk().shouldBeRebuilt(kafkaSettings)) {
                loaded = load();
                lastError = "";
                LOG.info("New connections use the changed TLS files.");
            }
        } catch (RuntimeException | GeneralSecurityException | SSLException e) {
            String error = explain(e);
            if (!error.equals(lastError)) {
                lastError = error;
                LOG.warn("The old TLS files stay in force until the new ones are mended. {}", error);
            }
        }
    }

    /** Returns the handler for a new connection. The slow steps of its handshake run on the executor. */
    SslHandler newHandler(ByteBufAllocator allocator, Executor handshakes) {
        Loaded keys = loaded;
        return keys.boringSsl() == null
                ? new SslHandler(keys.jdk().createServerSslEngine("", 0), handshakes)
                : keys.boringSsl().newHandler(allocator, handshakes);
    }

    String engineName() {
        return loaded.boringSsl() == null ? "the JDK" : "BoringSSL";
    }

    /** The principal from the client's certificate, or empty if it presented none. The handshake must have finished. */
    Optional<KafkaPrincipal> principalOf(SSLEngine engine) throws BadInputException {
        try {
            return Optional.of(new KafkaPrincipal(
                    KafkaPrincipal.USER_TYPE,
                    mapper.getName(engine.getSession().getPeerPrincipal().getName())));
        } catch (SSLPeerUnverifiedException noCertificate) {
            return Optional.empty();
        } catch (IOException noRule) {
            throw new BadInputException(
                    "no rule matches its certificate's subject. End %s with DEFAULT.", SecurityConfig.MAPPING_RULES);
        }
    }
}
