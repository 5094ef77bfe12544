package io.tarry.replication;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tarry.replication.net.Voter;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.common.config.ConfigException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ClusterConfigTest {
    @Test
    void votersMayHaveSpacesAnyOrderAndIpv6Addresses() {
        ClusterConfig config = ClusterConfig.of(Map.of(ClusterConfig.VOTERS, " 2 @ b.example:9292 , 1@[::1]:9293,"), 2)
                .orElseThrow();

        assertThat(config.voters()).containsExactly(new Voter(1, "::1", 9293), new Voter(2, "b.example", 9292));
        assertThat(config.self().id()).isEqualTo(2);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            controller.quorum.voters      | a:9292                  | id@host:port
            controller.quorum.voters      | 1@a:0                   | id@host:port
            controller.quorum.voters      | 1@a:9292,1@b:9292       | an id and an address of its own
            controller.quorum.voters      | 1@a:9292,2@a:9292       | an id and an address of its own
            controller.quorum.voters      | 2@a:9292,3@b:9292       | whose node.id is 1
            cluster.listen.address        | 9292                    | host:port
            cluster.ssl.keystore.location | node.pem                | Give both
            """)
    void wrongSettingIsRefusedWithItsRemedy(String name, String value, String remedy) {
        var settings = new HashMap<>(Map.of(ClusterConfig.VOTERS, "1@a:9292"));
        settings.put(name, value);

        assertThatThrownBy(() -> ClusterConfig.of(settings, 1))
                .isInstanceOf(ConfigException.class)
                .hasMessageContainingAll(name, remedy);
    }
}
