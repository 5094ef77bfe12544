package io.tarry.it.cluster;

import static io.tarry.it.harness.Clients.get;
import static io.tarry.it.harness.Clients.record;
import static io.tarry.it.harness.Requests.atOffset;
import static io.tarry.it.harness.Requests.fetch;
import static io.tarry.it.harness.TestTimeout.await;
import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.it.harness.Clients;
import io.tarry.it.harness.FetchResponses;
import io.tarry.it.harness.Http;
import io.tarry.it.harness.Requests;
import io.tarry.it.harness.TestCluster;
import io.tarry.it.harness.TestCluster.TestNode;
import io.tarry.it.harness.TestTimeout;
import io.tarry.it.harness.TestTopic;
import io.tarry.it.harness.Wire;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.message.MetadataResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** A node that loses the lead opens its log again, and keeps everything that belongs to its process. */
class LostLeadIT {
    @AutoClose
    private final TestCluster cluster = new TestCluster("delay.release.paused=true").start();

    @AutoClose
    private final Clients clients = new Clients(cluster);

    private final TestTopic topic = clients.newTopic(1);

    @Test
    void nodeKeepsItsConnectionsItsHttpPortItsCountersAndALiftedPause() {
        TestNode deposed = cluster.leader();
        liftPause();
        get(clients.producer().send(record(topic, "before", "x-delay=1ms")));
        await("the release").until(() -> clients.recordCount(topic) == 1);

        try (var idle = new Wire(deposed.tarry());
                var parked = new Wire(deposed.tarry())) {
            int sessionId =
                    idle.fetch(fetch(topic, atOffset(0, 1)).setSessionEpoch(0)).sessionId();
            parked.send(fetch(topic, atOffset(0, 1)).setMinBytes(1).setMaxWaitMs(10 * TestTimeout.LIMIT_MS));

            cluster.allBut(deposed).forEach(other -> cluster.network().cut(deposed.id(), other.id()));
            assertThat(FetchResponses.partitions(parked.receive(FetchResponseData.class)))
                    .extracting(partition -> Errors.forCode(partition.errorCode()))
                    .containsExactly(Errors.NOT_LEADER_OR_FOLLOWER);
            Http http = deposed.http();
            await("the log to be open again").pollInterval(Duration.ofMillis(5)).until(() -> {
                // Either call throws if the port is closed, or its answer is an error.
                http.get("/health");
                assertThat(http.get("/metrics")).contains("tarry_delayed_released_total 1.0");
                return TestCluster.status(deposed).has("nodes");
            });
            cluster.leaderAmong(cluster.allBut(deposed));
            cluster.network().heal();
            cluster.awaitInSync();
            // The node's own connections to the others can come back later than theirs to it, and until then it
            // disconnects clients.
            await("the node to answer")
                    .ignoreException(Wire.HungUpException.class)
                    .until(() -> {
                        try (var probe = new Wire(deposed.tarry())) {
                            return probe.call(Requests.metadata(), MetadataResponseData.class)
                                            .brokers()
                                            .size()
                                    == 3;
                        }
                    });

            assertThat(parked.call(Requests.metadata(), MetadataResponseData.class)
                            .brokers())
                    .hasSize(3);
            FetchResponseData resumed =
                    idle.fetch(fetch().setSessionId(sessionId).setSessionEpoch(1));
            assertThat(Errors.forCode(resumed.errorCode())).isEqualTo(Errors.NONE);
            assertThat(resumed.sessionId()).isEqualTo(sessionId).isNotZero();
        }

        get(clients.producer().send(record(topic, "after", "x-delay=1ms")));
        await("the release by the new leader").until(() -> clients.recordCount(topic) == 2);
        assertThat(cluster.nodes())
                .allSatisfy(node -> assertThat(node.http().get("/metrics")).contains("tarry_delayed_paused 0.0"));
        assertThat(deposed.tarry().process().stderr())
                .noneMatch(line -> line.strip().startsWith("at "));
    }

    private void liftPause() {
        var change = new AlterConfigOp(new ConfigEntry("delay.release.paused", "false"), AlterConfigOp.OpType.SET);
        get(clients.admin()
                .incrementalAlterConfigs(Map.of(new ConfigResource(ConfigResource.Type.BROKER, ""), List.of(change)))
                .all());
    }
}
