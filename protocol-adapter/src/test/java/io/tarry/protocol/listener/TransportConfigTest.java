package io.tarry.protocol.listener;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import java.util.Map;
import org.apache.kafka.common.config.ConfigException;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TransportConfigTest {
    @ParameterizedTest
    @CsvSource({
        "plaintext://localhost:1, localhost:1",
        "PLAINTEXT://:9092, 0.0.0.0:9092",
        "PLAINTEXT://[::1]:0, [::1]:0"
    })
    void listenersAreReadAsKafkaReadsThem(String text, String address) {
        assertThat(new TransportConfig(Map.of("listeners", text)).listeners())
                .extracting(Listener::name, Listener::address)
                .containsExactly(tuple("PLAINTEXT", address));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            listeners                      | ''                              | at least one
            listeners                      | localhost:9092                  | NAME://host:port
            listeners                      | PLAINTEXT://:65536              | up to 65535
            listeners                      | INNER://:9093                   | add INNER:PLAINTEXT
            listeners                      | PLAINTEXT://:1,PLAINTEXT://:2   | its own name
            listener.security.protocol.map | PLAINTEXT                       | NAME:PLAINTEXT
            advertised.listeners           | PLAINTEXT://0.0.0.0:9092        | cannot connect
            advertised.listeners           | OUTER://broker.example:9092     | No listener is named OUTER
            """)
    void settingThatWouldNotWorkIsRefusedWithItsRemedy(String name, String value, String remedy) {
        assertThatThrownBy(() -> new TransportConfig(Map.of(name, value)))
                .isInstanceOf(ConfigException.class)
                .hasMessageContaining(remedy);
    }
}
