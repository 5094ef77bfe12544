package io.tarry.server.settings;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tarry.server.TarryServer;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Tests how the settings of a Kafka broker are translated, ignored or refused. */
class KafkaSettingsTest {
    private static final String ONE_NODE = """
            process.roles=broker,controller node.id=1 controller.listener.names=CONTROLLER
            controller.quorum.voters=1@one:9093 listeners=PLAINTEXT://:9092,CONTROLLER://:9093
            """;
    private static final String THREE_NODES = ONE_NODE + "controller.quorum.voters=1@one:9093,2@two:9093,3@three:9093 ";

    @Test
    void singleKafkaNodeBecomesANodeOnItsOwnWithOneWarning() throws Exception {
        Settings settings = load(ONE_NODE + """
                advertised.listeners=PLAINTEXT://one:9092,controller://one:9093 num.io.threads=8 min.insync.replicas=1
                listener.name.controller.ssl.client.auth=required listener.name.controller.plain.sasl.jaas.config=secret
                log.cleaner.enable=TRUE create.topic.policy.class.name= zookeeper.connect=one:2181 num.partitions=3
                """);

        assertThat(settings.values())
                .isEqualTo(Map.of(
                        "node.id", "1",
                        "listeners", "PLAINTEXT://:9092",
                        "advertised.listeners", "PLAINTEXT://one:9092",
                        "num.partitions", "3"));
        assertThat(settings.warnings())
                .singleElement()
                .asString()
                .contains("process.roles", "num.io.threads", "zookeeper.connect", "controller.quorum.voters")
                .contains("CONTROLLER://:9093 in listeners", "listener.name.controller.ssl.client.auth")
                .doesNotContain("num.partitions", "secret");
    }

    @Test
    void threeKafkaNodesBecomeAClusterOnTheControllersPort() throws Exception {
        Settings settings = load(THREE_NODES + "min.insync.replicas=2 offsets.topic.replication.factor=3");

        assertThat(settings.values())
                .isEqualTo(Map.of(
                        "node.id", "1",
                        "listeners", "PLAINTEXT://:9092",
                        "controller.quorum.voters", "1@one:9093,2@two:9093,3@three:9093",
                        "cluster.listen.address", "0.0.0.0:9093"));
    }

    @Test
    void clusterOfOneStaysAClusterWithoutKafkasRoles() throws Exception {
        assertThat(load("controller.quorum.voters=1@one:9093 num.io.threads=8").values())
                .containsKey("controller.quorum.voters");
    }

    @Test
    void listenerWhoseNameStartsLikeTheControllersKeepsItsSettings() throws Exception {
        String setting = "listener.name.controller.tools.ssl.client.auth";

        assertThat(load(ONE_NODE + "listeners=CONTROLLER_TOOLS://:1,CONTROLLER://:2 " + setting + "=required")
                        .values())
                .containsEntry(setting, "required");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            1 | min.insync.replicas=2                             | would acknowledge a write with 1
            3 | min.insync.replicas=3                             | would acknowledge a write with 2
            1 | transaction.state.log.min.isr=two                 | Give a whole number
            1 | offsets.topic.replication.factor=3                | would keep 1
            1 | process.roles=controller                          | both broker and controller
            3 | process.roles=broker                              | both broker and controller
            1 | controller.quorum.bootstrap.servers=a:1,b:1,c:1   | would run on its own
            3 | security.inter.broker.protocol=SASL_SSL           | cluster.ssl.keystore.location
            3 | listener.security.protocol.map=controller:SSL     | cluster.ssl.keystore.location
            1 | create.topic.policy.class.name=secret.Policy      | no plug-in classes
            1 | listener.name.a_b.principal.builder.class=secret  | no plug-in classes
            1 | listener.name.plaintext.max.connections=5         | for all listeners together
            1 | config.providers=file                             | TARRY_* variables
            1 | log.cleaner.enable=false                          | always compacts
            1 | remote.log.storage.system.enable=true             | no tiered storage
            1 | controller.quorum.voter=1@one:1                   | nearest known one is controller.quorum.voters
            1 | listener.name.metrics.ssl.client.auht=required    | Unknown setting
            """)
    void settingThatWouldLeaveTheBrokerLessSafeIsRefused(int nodes, String setting, String reason) {
        assertThatThrownBy(() -> load((nodes == 1 ? ONE_NODE : THREE_NODES) + setting))
                .isInstanceOf(SettingsException.class)
                .hasMessageContainingAll("from the test", reason)
                .hasMessageNotContaining("secret.");
    }

    @Test
    void guardedKafkaClusterStartsOnceTheClustersTlsIsSet() throws Exception {
        assertThat(load(THREE_NODES + "security.inter.broker.protocol=SSL cluster.ssl.keystore.location=node.pem")
                        .values())
                .containsKey("controller.quorum.voters");
    }

    private static Settings load(String assignments) throws SettingsException {
        var loader = new SettingsLoader(TarryServer.definitions(), Map.of());
        loader.addAssignments(List.of(assignments.strip().split("\\s+")), "the test");
        return loader.load();
    }
}
