package io.tarry.it.cluster;

import static io.tarry.it.harness.Clients.get;
import static io.tarry.it.harness.Clients.record;
import static io.tarry.it.harness.TestTimeout.await;
import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.it.harness.Clients;
import io.tarry.it.harness.LogByte;
import io.tarry.it.harness.TestCluster;
import io.tarry.it.harness.TestCluster.TestNode;
import io.tarry.it.harness.TestTopic;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.Optional;
import org.apache.kafka.clients.producer.Producer;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Bits flip in one node's log, and the cluster repairs them with no operator. */
class DamagedLogIT {
    @AutoClose
    private final TestCluster cluster = new TestCluster(
            "log.segment.bytes=" + (1 << 20), "log.retention.check.interval.ms=100", "cluster.cleaning.hold.ms=60000");

    private static LogByte damage(TestNode node, String text) {
        LogByte found = await("the record to be in the log")
                .until(() -> LogByte.find(node.tarry(), text), each -> each.isPresent())
                .orElseThrow();
        assertThat(found.flip()).isTrue();
        return found;
    }

    @Test
    void leaderChecksWhatItSendsAndANodeThatCannotOpenItsLogCopiesAnother() throws IOException {
        cluster.withSettings(List.of("cluster.scrub.bytes.per.second=0")).start();
        try (var clients = new Clients(cluster)) {
            TestTopic topic = clients.newTopic(1);
            Producer<String, String> producer = clients.producer();
            TestNode leader = cluster.leader();
            TestNode away = cluster.follower();
            assertThat(away.tarry().process().terminate()).isZero();
            List<String> values = List.of("for catching up", "for a copy", "for a start");
            get(producer.send(record(topic, values.get(0))));
            get(producer.send(record(topic, values.get(1))));

            LogByte inAFrame = damage(leader, values.get(0));
            away.tarry().start();
            cluster.awaitInSync();
            assertThat(inAFrame.isDamaged()).isFalse();

            LogByte inACopy = damage(leader, values.get(1));
            TestCluster.wipe(away);
            cluster.awaitInSync();
            assertThat(inACopy.isDamaged()).isFalse();
            assertThat(leader.http().get("/metrics")).contains("tarry_scrub_repaired_frames_total 2.0");
            assertThat(leader.tarry().process().stderr())
                    .anyMatch(line -> line.contains(inACopy.file() + " is damaged") && line.contains("repaired"));
            assertThat(away.tarry().process().stderr()).noneMatch(line -> line.contains("cannot open its log"));

            // Without its checkpoint, the node reads the whole log when it starts.
            get(producer.send(record(topic, values.get(2))));
            await("the follower to commit it")
                    .until(() -> away.http()
                            .get("/api/topics/" + topic.name() + "/partitions/0/records")
                            .contains(values.get(2)));
            assertThat(away.tarry().process().terminate()).isZero();
            LogByte atStart = damage(away, values.get(2));
            Files.delete(away.tarry().dataFolder().resolve("checkpoint"));
            away.tarry().start();
            assertThat(atStart.isDamaged()).isFalse();
            assertThat(away.tarry().process().stderr()).anyMatch(line -> line.contains("cannot open its log"));
            assertThat(away.http().get("/api/topics/" + topic.name() + "/partitions/0/records"))
                    .contains(values);
        }
    }

    @Test
    void scrubFindsDamageInAPackedFileAndTheLeaderReplacesItsLog() {
        cluster.withSettings(List.of("cluster.scrub.interval.ms=200")).start();
        try (var clients = new Clients(cluster)) {
            TestTopic kept = clients.newTopic(1);
            TestTopic fleeting = clients.newTopic(1, "retention.ms=1");
            Producer<String, String> producer = clients.producer();
            TestNode leader = cluster.leader();
            get(producer.send(record(kept, "a record to keep")));
            for (int i = 0; i < 30; i++) {
                get(producer.send(record(fleeting, "x".repeat(100_000))));
            }
            await("cleaning")
                    .until(() -> !Files.exists(leader.tarry().dataFolder().resolve("commitlog/" + "0".repeat(20))));

            // The cleaner may be merging the file, and have read the record already. So its next copy is damaged too.
            await("the leader to step down").until(() -> {
                Optional<LogByte> intact = LogByte.find(leader.tarry(), "a record to keep");
                boolean leads = cluster.leader().equals(leader);
                intact.filter(found -> leads).ifPresent(LogByte::flip);
                return !leads;
            });

            await("the log to be replaced")
                    .until(() ->
                            LogByte.find(leader.tarry(), "a record to keep").isPresent());
            cluster.awaitInSync();
            await("the record to be readable")
                    .until(() -> leader.http()
                            .call("GET", "/api/topics/" + kept.name() + "/partitions/0/records", "")
                            .body()
                            .contains("a record to keep"));
            await("the damage to be forgotten")
                    .until(() -> leader.http().get("/metrics").contains("tarry_scrub_damaged_segments 0.0"));
        }
    }
}
