package io.tarry.it;

import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.it.harness.ChildProcess;
import io.tarry.it.harness.Clients;
import io.tarry.it.harness.Http;
import io.tarry.it.harness.Ports;
import io.tarry.it.harness.Tarry;
import io.tarry.it.harness.TestTopic;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.common.config.ConfigResource;
import org.junit.jupiter.api.Test;

/** Follows the manual's steps for backup and restore. */
class BackupIT {
    @Test
    void restoredCopyHasItsRecordsAndHoldsBackWhatMayHaveBeenDelivered() {
        var http = new Http(Ports.reserve());
        try (Tarry restored = new Tarry()
                .withOptions("--test-clock", "--http-port", "" + http.port())
                .withSetting("delay.release.paused=true")) {
            TestTopic topic = backUpInto(restored.dataFolder());
            try (var clients = new Clients(restored.start())) {
                assertThat(Clients.values(clients.readAll(topic))).containsExactly("plain");
                assertThat(http.get("/api/delayed/stats")).contains("\"pending\":2", "\"paused\":true");

                http.tarry("delayed cancel --topic orders --id seen").awaitSuccess();
                var lift =
                        new AlterConfigOp(new ConfigEntry("delay.release.paused", "false"), AlterConfigOp.OpType.SET);
                Clients.get(clients.admin()
                        .incrementalAlterConfigs(
                                Map.of(new ConfigResource(ConfigResource.Type.BROKER, ""), List.of(lift)))
                        .all());
                http.call("POST", "/api/clock/advance?by=1h", "");
                assertThat(Clients.values(clients.readAll(topic))).containsExactly("plain", "unseen");
            }
        }
    }

    private static TestTopic backUpInto(Path copy) {
        try (Tarry original = new Tarry().start();
                var clients = new Clients(original)) {
            TestTopic topic = clients.createTopic("orders", 1);
            Producer<String, String> producer = clients.producer();
            Clients.get(producer.send(Clients.record(topic, "plain")));
            for (String id : List.of("seen", "unseen")) {
                Clients.get(producer.send(Clients.record(topic, id, "x-delay=1h", "x-delay-id=" + id)));
            }
            assertThat(original.process().terminate()).isZero();
            ChildProcess.start(List.of("cp", "-R", original.dataFolder() + "/.", copy.toString()))
                    .awaitSuccess();
            return topic;
        }
    }
}
