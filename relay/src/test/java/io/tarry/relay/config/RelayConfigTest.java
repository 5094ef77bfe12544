package io.tarry.relay.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.HashMap;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.common.config.ConfigException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class RelayConfigTest {
    private static RelayConfig config(String... keysAndValues) {
        var settings = new HashMap<>(Map.of("relay.bootstrap.servers", "kafka:9092", "relay.topics", ".*"));
        for (int i = 0; i < keysAndValues.length; i += 2) {
            settings.put(keysAndValues[i], keysAndValues[i + 1]);
        }
        return RelayConfig.of(settings).orElseThrow();
    }

    @Test
    void theRelayIsOffUnlessKafkaIsNamed() {
        assertThat(RelayConfig.of(Map.of("node.id", "1"))).isEmpty();
        assertThat(RelayConfig.of(Map.of("relay.bootstrap.servers", "", "relay.topics", "orders")))
                .isEmpty();
        assertThatThrownBy(() -> RelayConfig.of(Map.of("relay.topics", "orders")))
                .hasMessageContaining("no relay.bootstrap.servers");
    }

    @ParameterizedTest
    @ValueSource(strings = {"orders|reminders-\\d{1,2}", "orders, reminders-\\d{1,2}", " orders | reminders-\\d{1,2} "})
    void thePatternMustMatchTheWholeName(String pattern) {
        RelayConfig config = config("relay.topics", pattern);

        assertThat(Stream.of("orders", "reminders-12", "old-orders", "orders2", "reminders-123")
                        .filter(name -> config.problemWithTarget(name).isEmpty()))
                .containsExactly("orders", "reminders-12");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"tarry-inbox", "tarry-dead-letters", "__consumer_offsets", "SCHEDULE_TOPIC_XXXX", "a b", ".."})
    void noPatternAllowsAReservedOrIllegalName(String target) {
        assertThat(config().problemWithTarget(target)).isPresent();
    }

    @ParameterizedTest
    @CsvSource({
        "relay.topics, '', needs relay.topics",
        "relay.topics, *, Write .* for any text",
        "relay.bootstrap.servers, kafka, host:port",
        "relay.bootstrap.servers, kafka:99999, host:port",
        "relay.dead.letter.topic, tarry-inbox, different topics",
        "relay.name, a b, letters",
        "relay.partitioner, random, LIBRDKAFKA"
    })
    void aBadValueIsRefusedWithItsRemedy(String name, String value, String remedy) {
        assertThatThrownBy(() -> config(name, value))
                .isInstanceOf(ConfigException.class)
                .hasMessageContaining(remedy);
    }

    @Test
    void secretsArePassedOnAndNeverQuoted() {
        RelayConfig config = config("relay.ssl.keystore.password", "s3cret", "relay.security.protocol", "SSL");

        assertThat(config.clientSettings())
                .isEqualTo(Map.of("ssl.keystore.password", "s3cret", "security.protocol", "SSL"));
        assertThat(config.toString()).doesNotContain("s3cret");
        assertThatThrownBy(() -> config("relay.sasl.jaas.config", "Module required password=a s3cret;"))
                .hasMessageContaining("cannot be read")
                .hasMessageNotContaining("s3cret")
                .hasNoCause();
    }
}
