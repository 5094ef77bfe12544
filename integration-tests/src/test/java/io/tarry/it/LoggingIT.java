package io.tarry.it;

import static io.tarry.it.harness.TestTimeout.await;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.tarry.it.harness.Clients;
import io.tarry.it.harness.TestCluster;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.common.config.ConfigResource;
import org.junit.jupiter.api.Test;

/** The format of the log, and changing its levels while a node runs. */
class LoggingIT {
    @Test
    void levelIsChangedOnOneFollowerAloneAndTheLogIsJson() throws IOException {
        try (var cluster = new TestCluster()
                        .withEachNode(node -> node.withJvmOptions("-Dtarry.log.format=json"))
                        .start();
                var clients = new Clients(cluster)) {
            TestCluster.TestNode follower = cluster.follower();
            Admin admin = clients.admin();
            var loggers = new ConfigResource(ConfigResource.Type.BROKER_LOGGER, "" + follower.id());
            var leaders = new ConfigResource(
                    ConfigResource.Type.BROKER_LOGGER, "" + cluster.leader().id());

            alter(admin, loggers, "io.tarry.store", "DEBUG");
            assertThat(levelOf(admin, loggers, "io.tarry.store.Store")).isEqualTo("DEBUG");
            assertThat(levelOf(admin, leaders, "io.tarry.store.Store")).isEqualTo("INFO");
            alter(admin, loggers, "io.tarry.store", null);
            assertThat(levelOf(admin, loggers, "io.tarry.store.Store")).isEqualTo("INFO");

            assertThatThrownBy(() -> alter(admin, loggers, "kafka.server", "DEBUG"))
                    .hasMessageContaining("There is no logger kafka.server");
            assertThatThrownBy(() -> alter(admin, loggers, "root", "LOUD"))
                    .hasMessageContaining("There is no log level LOUD");
            assertThatThrownBy(() -> alter(admin, loggers, "root", null)).hasMessageContaining("must have a level");

            await("the log")
                    .until(() -> follower.tarry().process().stderr().stream()
                            .anyMatch(line -> line.contains("that of its parent")));
            var messages = new ArrayList<String>();
            for (String line : follower.tarry().process().stderr()) {
                JsonNode event = new ObjectMapper().readTree(line);
                messages.add(event.path("level").asText() + " "
                        + event.path("formattedMessage").asText());
            }
            assertThat(messages).contains("INFO Setting the level of the logger io.tarry.store to DEBUG.");
        }
    }

    private static void alter(Admin admin, ConfigResource loggers, String logger, String level) {
        var change = new AlterConfigOp(
                new ConfigEntry(logger, level), level == null ? AlterConfigOp.OpType.DELETE : AlterConfigOp.OpType.SET);
        Clients.get(
                admin.incrementalAlterConfigs(Map.of(loggers, List.of(change))).all());
    }

    private static String levelOf(Admin admin, ConfigResource loggers, String logger) {
        return Clients.get(admin.describeConfigs(List.of(loggers)).all())
                .get(loggers)
                .get(logger)
                .value();
    }
}
