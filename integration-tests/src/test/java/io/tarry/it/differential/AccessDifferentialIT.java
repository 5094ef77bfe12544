package io.tarry.it.differential;

import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.it.differential.scenarios.GuardedScenarios;
import io.tarry.it.harness.ApacheKafka;
import io.tarry.it.harness.Build;
import io.tarry.it.harness.Ports;
import io.tarry.it.harness.Tarry;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.protocol.ApiKeys;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/**
 * The same comparison with access rules on. The scenarios are set up through a plaintext listener, whose anonymous
 * client is a super user.
 */
class AccessDifferentialIT {
    private static final String SETTINGS = """
            authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer
            super.users=User:ANONYMOUS
            sasl.enabled.mechanisms=PLAIN
            listener.security.protocol.map=PLAINTEXT:PLAINTEXT,SASL_PLAINTEXT:SASL_PLAINTEXT,CONTROLLER:PLAINTEXT
            """;

    private static Versions advertised;
    private static Transcript kafkaSaid;
    private static Transcript tarrySaid;

    @BeforeAll
    static void playToBothBrokers() throws IOException {
        int kafkasLoginPort = Ports.reserve();
        String kafkasGuest =
                "listener.name.sasl_plaintext.plain.sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required user_%s=\"%s\";\n"
                        .formatted(Script.GUEST, Script.GUEST_PASSWORD);
        try (var kafka = new ApacheKafka(",SASL_PLAINTEXT://127.0.0.1:" + kafkasLoginPort, SETTINGS + kafkasGuest);
                var tarry = new Tarry()) {
            int tarrysLoginPort = Ports.reserve();
            SETTINGS.lines().forEach(tarry::withSetting);
            tarry.withListeners("SASL_PLAINTEXT://127.0.0.1:" + tarrysLoginPort + ",PLAINTEXT://127.0.0.1:0")
                    .withSetting("sasl.first.user=" + Script.GUEST)
                    .withSetting("sasl.first.password=" + Script.GUEST_PASSWORD)
                    .start();
            kafka.awaitReady();
            advertised = Versions.advertisedBy(tarry);
            var plan = new Player.Plan(advertised, 1, System.currentTimeMillis());
            var kafkaPlaying = CompletableFuture.supplyAsync(
                    () -> new Player(kafka, kafkasLoginPort, kafka::awaitMetadata).play(GuardedScenarios.ALL, plan));
            tarrySaid = new Player(tarry, tarrysLoginPort, wire -> {}).play(GuardedScenarios.ALL, plan);
            kafkaSaid = kafkaPlaying.join();
        }
        kafkaSaid.writeTo(Build.DIRECTORY.resolve("kafka-guarded.transcript"));
        tarrySaid.writeTo(Build.DIRECTORY.resolve("tarry-guarded.transcript"));
    }

    @Test
    void tarryAllowsAndRefusesAsKafkaDoes() {
        String report = Comparison.report(kafkaSaid, tarrySaid, KnownDifference.ALL);
        assertThat(report).withFailMessage("%s", report).isEmpty();
    }

    @Test
    void everyAdvertisedApiIsAskedByAGuest() {
        assertThat(advertised.byApi().keySet())
                .filteredOn(
                        api -> tarrySaid.versionsUsed().stream().noneMatch(name -> name.startsWith(api.name + " v")))
                .as("without a request in GuardedScenarios")
                .containsOnly(ApiKeys.API_VERSIONS, ApiKeys.SASL_HANDSHAKE, ApiKeys.SASL_AUTHENTICATE);
    }
}
