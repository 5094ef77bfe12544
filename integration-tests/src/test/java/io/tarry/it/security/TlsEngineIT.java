package io.tarry.it.security;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tarry.it.harness.Clients;
import io.tarry.it.harness.TestTopic;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.common.errors.SslAuthenticationException;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A listener uses BoringSSL where that serves every client, and the JDK's engine otherwise. */
@EnabledOnOs(OS.LINUX)
class TlsEngineIT {
    private static final List<String> LISTENERS =
            List.of("RSA", "OLDER", "EDDSA", "SUITES", "CHOSEN", "MUTUAL", "FAST");

    private static TestCertificate rsa;
    private static TestCertificate edwards;
    private static TestCertificate alice;
    private static SecuredBroker tarry;

    @BeforeAll
    static void start() throws Exception {
        rsa = TestCertificate.create("rsa", "RSA");
        edwards = TestCertificate.create("edwards", "Ed25519");
        alice = TestCertificate.create("alice");
        tarry = new SecuredBroker("""
        listeners=%s
        listener.security.protocol.map=%s
        allow.everyone.if.no.acl.found=true
        ssl.keystore.type=PEM
        ssl.keystore.location=%s
        ssl.truststore.type=PEM
        listener.name.older.ssl.enabled.protocols=TLSv1.2
        listener.name.eddsa.ssl.keystore.type=PKCS12
        listener.name.eddsa.ssl.keystore.location=%s
        listener.name.eddsa.ssl.keystore.password=%s
        listener.name.suites.ssl.cipher.suites=TLS_AES_256_GCM_SHA384
        listener.name.chosen.ssl.engine=JDK
        listener.name.mutual.ssl.client.auth=required
        listener.name.mutual.ssl.truststore.location=%s
        listener.name.fast.ssl.engine=boringssl
        listener.name.fast.ssl.client.auth=required
        listener.name.fast.ssl.truststore.location=%s
        """.formatted(
                        eachListener("://127.0.0.1:0"),
                        eachListener(":SSL"),
                        rsa.pem(),
                        edwards.store(),
                        TestCertificate.PASSWORD,
                        edwards.certificate(),
                        alice.certificate()));
    }

    private static String eachListener(String suffix) {
        return LISTENERS.stream().map(name -> name + suffix).collect(Collectors.joining(","));
    }

    @AfterAll
    static void stop() throws Exception {
        tarry.close();
    }

    private static Clients clientsOf(String listener, String settings) {
        return tarry.clients(
                LISTENERS.indexOf(listener),
                "security.protocol=SSL\n" + (listener.equals("EDDSA") ? edwards : rsa).trusted() + settings);
    }

    /** An Ed25519 key is given as PKCS12, because Kafka's clients read none from PEM. */
    private static String certificateFor(String listener) {
        return switch (listener) {
            case "MUTUAL" ->
                "ssl.keystore.type=PKCS12\nssl.keystore.location=%s\nssl.keystore.password=%s"
                        .formatted(edwards.store(), TestCertificate.PASSWORD);
            case "FAST" -> alice.shown();
            default -> "";
        };
    }

    @ParameterizedTest
    @CsvSource({
        "RSA,BoringSSL",
        "OLDER,BoringSSL",
        "EDDSA,the JDK",
        "SUITES,the JDK",
        "CHOSEN,the JDK",
        "MUTUAL,the JDK",
        "FAST,BoringSSL"
    })
    void recordsOfEverySizeComeBackThroughTheChosenEngine(String listener, String engine) {
        Clients clients = clientsOf(listener, certificateFor(listener));
        TestTopic topic = clients.newTopic(1);
        List<String> values = IntStream.of(1, 16_000, 16_400, 900_000, 70_000)
                .mapToObj("x"::repeat)
                .toList();
        Producer<String, String> producer = clients.producer();

        values.forEach(value -> Clients.get(producer.send(Clients.record(topic, value))));

        assertThat(Clients.values(Clients.take(clients.reader(topic), values.size()))
                        .equals(values))
                .isTrue();
        assertThat(tarry.process().stderr())
                .anyMatch(line -> line.endsWith("The listener %s encrypts with %s.".formatted(listener, engine)));
    }

    @Test
    void boringSslRefusesAnUntrustedCertificateAMissingOneAndAVersionThatIsOff() {
        for (Clients refused : List.of(
                clientsOf("FAST", rsa.shown()),
                clientsOf("FAST", ""),
                clientsOf("OLDER", "ssl.enabled.protocols=TLSv1.3"))) {
            assertThatThrownBy(
                            () -> Clients.get(refused.admin().describeCluster().clusterId()))
                    .isInstanceOf(SslAuthenticationException.class);
        }
    }

    @Test
    void boringSslThatCannotKeepToTheSettingsStopsTheStart() {
        assertThatThrownBy(() -> new SecuredBroker("""
        listeners=SSL://127.0.0.1:0
        ssl.engine=boringssl
        ssl.cipher.suites=TLS_AES_256_GCM_SHA384
        ssl.keystore.type=PEM
        ssl.keystore.location=%s
        """.formatted(rsa.pem())))
                .hasMessageContaining("cannot be limited to the ssl.cipher.suites. Set ssl.engine to auto or jdk");
    }
}
