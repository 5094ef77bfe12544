package io.tarry.it.relay;

import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.it.harness.ApacheKafka;
import io.tarry.it.harness.Clients;
import io.tarry.it.harness.Tarry;
import io.tarry.it.harness.TestCluster;
import io.tarry.it.harness.TestCluster.TestNode;
import io.tarry.it.harness.TestTopic;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/**
 * Checks that a cluster of three relays every record exactly once and on time while either side fails. {@code -Dhistory.faults=N} makes the run
 * longer, and {@code -Dtarry.seed=N} varies it.
 */
class RelayHistoryIT {
    private enum Fault {
        KILL_LEADER,
        KILL_ALL,
        STOP_LEADER,
        /** The leader wakes after another has taken over, in the middle of whatever it was doing on Kafka. */
        PAUSE_LEADER,
        /** The leader loses the other nodes, and still reaches Kafka. */
        ISOLATE_LEADER,
        KILL_KAFKA
    }

    private static final int FAULTS = Integer.getInteger("history.faults", Fault.values().length);
    private static final long SEED = Long.getLong("tarry.seed", 1);
    private static final long CANCEL_MARGIN_MS = 2000;

    @AutoClose
    private final ApacheKafka kafka = new ApacheKafka();

    @AutoClose
    private final Clients clients = new Clients(kafka);

    @AutoClose
    private final TestCluster cluster = new TestCluster(
            "relay.bootstrap.servers=" + kafka.address(),
            "relay.topics=orders|reminders",
            "log.segment.bytes=" + (1 << 20),
            "log.checkpoint.interval.bytes=100000");

    RelayHistoryIT() throws IOException {}

    // Each wait has its own deadline, and a long run takes longer than any other test.
    @Test
    @Timeout(value = 1, unit = TimeUnit.DAYS)
    void nothingIsLostRepeatedEarlyOrDeliveredAfterItsCancel() throws IOException {
        kafka.awaitReady();
        String appendTimes = "message.timestamp.type=LogAppendTime";
        TestTopic inbox = clients.createTopic("tarry-inbox", 2, appendTimes);
        List<TestTopic> targets = List.of(
                clients.createTopic("orders", 3, appendTimes), clients.createTopic("reminders", 1, appendTimes));
        cluster.start();

        try (var workload = new RelayWorkload(clients, inbox, targets, SEED)) {
            var random = new Random(SEED);
            var round = new ArrayList<>(List.of(Fault.values()));
            for (int inflicted = 0; inflicted < FAULTS; inflicted += round.size()) {
                Collections.shuffle(round, random);
                for (Fault fault : round) {
                    workload.awaitProgress();
                    System.out.println(Instant.now() + " " + fault);
                    inflict(fault, cluster.leader(), workload);
                    cluster.awaitInSync();
                    assertThat(cluster.nodes())
                            .flatMap(node -> node.tarry().process().stderr())
                            .as("incidents and stack traces")
                            .noneMatch(line -> line.contains("RelayCounters")
                                    || line.strip().startsWith("at "));
                }
            }
            assertThat(workload.finish(CANCEL_MARGIN_MS)).isEmpty();
        }
        assertThat(cluster.follower()
                        .http()
                        .json("GET", "/api/relay")
                        .path("targets")
                        .findValuesAsText("topic"))
                .contains("orders", "reminders");
    }

    private void inflict(Fault fault, TestNode leader, RelayWorkload workload) throws IOException {
        List<TestNode> others = cluster.allBut(leader);
        switch (fault) {
            case KILL_LEADER -> {
                leader.tarry().process().close();
                leader.tarry().launch();
            }
            case KILL_ALL -> {
                cluster.nodes().forEach(node -> node.tarry().process().close());
                cluster.nodes().forEach(node -> node.tarry().launch());
            }
            case STOP_LEADER -> leader.tarry().restartAfter(Tarry.Stop.SIGTERM);
            case PAUSE_LEADER -> {
                leader.tarry().process().signal("STOP");
                cluster.leaderAmong(others);
                workload.awaitProgress();
                leader.tarry().process().signal("CONT");
            }
            case ISOLATE_LEADER -> {
                for (TestNode other : others) {
                    cluster.network().cut(leader.id(), other.id());
                    cluster.network().cut(other.id(), leader.id());
                }
                cluster.leaderAmong(others);
                cluster.network().heal();
            }
            case KILL_KAFKA -> {
                kafka.process().close();
                kafka.launch();
                kafka.awaitReady();
            }
        }
    }
}
