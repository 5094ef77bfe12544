package io.tarry.it.harness;

import java.io.IOException;
import java.io.UncheckedIOException;

/**
 * One Apache Kafka for all tests that keep to their own topics and leave it running. Clients that do not log in may do anything. {@link #USER} logs in
 * at {@link #LOGIN_PORT}, and may do only what ACLs allow.
 */
public final class SharedKafka {
    public static final String USER = "relay";
    public static final String PASSWORD = "s3cret-of-the-relay";
    public static final int LOGIN_PORT = Ports.reserve();
    public static final RunningBroker BROKER = start();

    private SharedKafka() {}

    private static ApacheKafka start() {
        try {
            var kafka = new ApacheKafka(",SASL_PLAINTEXT://127.0.0.1:" + LOGIN_PORT, """
                authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer
                super.users=User:ANONYMOUS
                sasl.enabled.mechanisms=PLAIN
                listener.security.protocol.map=PLAINTEXT:PLAINTEXT,SASL_PLAINTEXT:SASL_PLAINTEXT,CONTROLLER:PLAINTEXT
                listener.name.sasl_plaintext.plain.sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required user_%s="%s";
                """.formatted(USER, PASSWORD));
            Runtime.getRuntime().addShutdownHook(new Thread(kafka::close));
            kafka.awaitReady();
            return kafka;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
