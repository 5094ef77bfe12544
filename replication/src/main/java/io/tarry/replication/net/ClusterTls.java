package io.tarry.replication.net;

import io.netty.handler.ssl.ClientAuth;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.SslProvider;
import java.nio.file.Path;
import javax.net.ssl.SSLException;

/** Mutual TLS between the nodes. Anyone with a certificate from the cluster's authority is trusted as a node. It uses the JDK's engine, which accepts every kind of key. */
public record ClusterTls(SslContext client, SslContext server) {
    /**
     * Reads two PEM files.
     *
     * @param keystore this node's private key, unencrypted, and its certificate chain
     * @param truststore the certificates of the authorities
     */
    public static ClusterTls load(Path keystore, Path truststore) throws SSLException {
        return new ClusterTls(
                SslContextBuilder.forClient()
                        .sslProvider(SslProvider.JDK)
                        .keyManager(keystore.toFile(), keystore.toFile())
                        .trustManager(truststore.toFile())
                        .endpointIdentificationAlgorithm("HTTPS")
                        .build(),
                SslContextBuilder.forServer(keystore.toFile(), keystore.toFile())
                        .sslProvider(SslProvider.JDK)
                        .trustManager(truststore.toFile())
                        .clientAuth(ClientAuth.REQUIRE)
                        .build());
    }
}
