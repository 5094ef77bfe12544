package io.tarry.it.cluster;

import static io.tarry.it.harness.Clients.get;
import static io.tarry.it.harness.Clients.record;
import static io.tarry.it.harness.TestTimeout.await;
import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.it.harness.ChildProcess;
import io.tarry.it.harness.Clients;
import io.tarry.it.harness.Tarry;
import io.tarry.it.harness.TestCluster;
import io.tarry.it.harness.TestCluster.TestNode;
import io.tarry.it.harness.TestTopic;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.stream.Stream;
import org.apache.kafka.clients.producer.Producer;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class MembersIT {
    private static final String LARGE = "x".repeat(100_000);

    @AutoClose
    private final TestCluster cluster = new TestCluster(
            "log.segment.bytes=" + (1 << 20), "log.retention.check.interval.ms=100", "cluster.cleaning.hold.ms=0");

    @Test
    void nodeOnItsOwnGrowsIntoAClusterWhoseMembersAreThenExchanged() {
        TestNode first = cluster.newNode(2);
        first.tarry().start();
        TestTopic topic;
        try (var alone = new Clients(first.tarry())) {
            topic = alone.newTopic(1);
            get(alone.producer().send(record(topic, "from before")));
            get(alone.producer().send(record(topic, "pending", "x-delay=1h")));
        }
        first.tarry().process().close();
        cluster.start();

        TestNode fourth = cluster.newNode(4);
        cluster.launchAsMember(fourth);
        cluster.awaitInSync();
        TestNode leader = cluster.leader();
        leader.http().tarry("cluster remove " + leader.id()).awaitSuccess();
        assertThat(leader.tarry().process().awaitExit()).isZero();
        assertThat(leader.tarry().process().stderr()).anyMatch(line -> line.contains("removed from its cluster"));
        ChildProcess alone =
                leader.tarry().withoutVariable("TARRY_CONTROLLER_QUORUM_VOTERS").launch();
        assertThat(alone.awaitExit()).isEqualTo(1);
        assertThat(alone.stderr()).anyMatch(line -> line.contains("belongs to a cluster"));
        cluster.drop(leader);
        cluster.awaitInSync();

        try (var clients = new Clients(cluster)) {
            get(clients.producer().send(record(topic, "from after")));
            assertThat(Clients.values(clients.readAll(topic))).containsExactly("from before", "from after");
            assertThat(cluster.leader().http().get("/api/delayed")).contains("pending");
        }
        ChildProcess unknown = cluster.leader().http().tarry("cluster remove 99");
        assertThat(unknown.awaitExit()).isEqualTo(1);
        assertThat(unknown.stderr()).anyMatch(line -> line.contains("not a member"));
    }

    @Test
    void nodesThatWereAwayOrWipedRejoinAfterCleaningAndCanLead() throws IOException {
        cluster.start();
        try (var clients = new Clients(cluster)) {
            TestTopic kept = clients.newTopic(1);
            TestTopic fleeting = clients.newTopic(1, "retention.ms=1");
            Producer<String, String> producer = clients.producer();
            TestNode leader = cluster.leader();
            TestNode away = cluster.allBut(leader).get(0);
            TestNode wiped = cluster.allBut(leader).get(1);
            away.tarry().process().close();
            get(producer.send(record(kept, "pending", "x-delay=1h", "x-delay-id=reminder")));
            for (String value : Clients.numbered("kept ", 40)) {
                get(producer.send(record(kept, value)));
                get(producer.send(record(fleeting, LARGE)));
            }
            await("cleaning").until(() -> !Files.exists(log(cluster.leader()).resolve("0".repeat(20))));

            away.tarry().start();
            cluster.awaitInSync();
            assertThat(away.tarry().process().stderr()).anyMatch(line -> line.contains("Copying the log"));
            TestCluster.wipe(wiped);
            cluster.awaitInSync();
            get(producer.send(record(kept, "kept 40")));
            await("the last segments to be alike")
                    .ignoreException(NoSuchFileException.class)
                    .until(() -> {
                        String last = lastSegment(leader);
                        return Files.mismatch(
                                                log(leader).resolve(last),
                                                log(away).resolve(last))
                                        < 0
                                && Files.mismatch(
                                                log(leader).resolve(last),
                                                log(wiped).resolve(last))
                                        < 0;
                    });
            leader.tarry().process().close();

            TestNode next = cluster.leader();
            assertThat(Clients.values(clients.readAll(kept))).isEqualTo(Clients.numbered("kept ", 41));
            assertThat(next.http().get("/api/delayed")).contains("reminder");
        }
    }

    private static Path log(TestNode member) {
        return member.tarry().dataFolder().resolve("commitlog");
    }

    /** Returns the name of the last segment that holds a frame. */
    private static String lastSegment(TestNode member) throws IOException {
        try (Stream<Path> files = Files.list(log(member))) {
            for (Path file : files.filter(each -> each.getFileName().toString().matches("\\d{20}"))
                    .sorted(Comparator.reverseOrder())
                    .toList()) {
                if (ByteBuffer.wrap(Files.readAllBytes(file)).getInt() != 0) {
                    return file.getFileName().toString();
                }
            }
        }
        throw new NoSuchFileException("a segment with frames");
    }

    @Test
    void emptyNodesDoNotFormAClusterWhileOneThatMayHaveDataIsAway() {
        cluster.start();
        TestNode survivor = cluster.node(3);
        String clusterId = TestCluster.status(survivor).path("clusterId").asText();
        survivor.tarry().process().close();
        cluster.allBut(survivor).forEach(TestCluster::wipe);

        for (TestNode empty : cluster.allBut(survivor)) {
            await("a warning")
                    .until(() -> empty.tarry().process().stderr().stream()
                            .anyMatch(line -> line.contains("Node 3") && line.contains("out of touch")));
            assertThat(empty.tarry().process().stdout()).isEmpty();
            assertThat(log(empty)).doesNotExist();
            assertThat(empty.tarry().process().terminate()).isZero();
        }

        Tarry.run(
                        "cluster",
                        "recover",
                        "--data-dir",
                        survivor.tarry().dataFolder().toString())
                .awaitSuccess();
        cluster.start();
        assertThat(TestCluster.status(cluster.node(1)).path("clusterId").asText())
                .isEqualTo(clusterId);
    }
}
