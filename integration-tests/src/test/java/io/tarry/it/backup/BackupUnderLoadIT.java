package io.tarry.it.backup;

import static io.tarry.it.harness.Clients.get;
import static io.tarry.it.harness.Clients.record;
import static io.tarry.it.harness.TestTimeout.await;
import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.it.harness.Build;
import io.tarry.it.harness.ChildProcess;
import io.tarry.it.harness.Clients;
import io.tarry.it.harness.Http;
import io.tarry.it.harness.Ports;
import io.tarry.it.harness.RunningBroker;
import io.tarry.it.harness.Tarry;
import io.tarry.it.harness.TestCluster;
import io.tarry.it.harness.TestTopic;
import java.nio.file.Files;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.producer.Producer;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Backups that are taken while records are written, released and cleaned away, and while either side is killed. */
class BackupUnderLoadIT {
    private static final List<String> CLEANING =
            List.of("log.segment.bytes=2097152", "log.retention.check.interval.ms=200");
    private static final String FILLER = "x".repeat(20_000);

    @AutoClose
    private final TestBackup backup = new TestBackup();

    /** Writes transactions until it is closed. Each has a plain record, a delayed one, and garbage for cleaning to remove. */
    private static final class Load implements AutoCloseable {
        final TestTopic plain;
        final TestTopic delayed;
        final AtomicInteger committed = new AtomicInteger();
        private final CompletableFuture<?> thread;
        private volatile boolean stopping;

        Load(Clients clients) {
            plain = clients.createTopic("plain", 1);
            delayed = clients.createTopic("delayed", 1);
            TestTopic garbage = clients.createTopic("garbage", 1, "retention.ms=1");
            TestTopic ballast = clients.createTopic("ballast", 1);
            Producer<String, String> filling = clients.producer();
            IntStream.range(0, 500)
                    .mapToObj(n -> filling.send(record(ballast, FILLER)))
                    .toList()
                    .forEach(Clients::get);
            Producer<String, String> producer = clients.producer("transactional.id=load");
            producer.initTransactions();
            thread = CompletableFuture.runAsync(
                    () -> {
                        while (!stopping) {
                            String number = "" + committed.get();
                            producer.beginTransaction();
                            Stream.of(
                                            record(plain, number),
                                            record(delayed, number, "x-delay=500ms"),
                                            record(garbage, FILLER))
                                    .map(producer::send)
                                    .toList()
                                    .forEach(Clients::get);
                            producer.commitTransaction();
                            committed.incrementAndGet();
                            LockSupport.parkNanos(20_000_000); // This sets the rate of the load.
                        }
                    },
                    task -> new Thread(task).start());
        }

        /** The restored log must have the transactions up to some point, each whole and once. */
        void checkRestored(RunningBroker broker, Http http, int atLeast) {
            http.json("POST", "/api/delayed/resume");
            await("the deliveries")
                    .until(() -> http.json("GET", "/api/delayed/stats")
                                    .path("pending")
                                    .asInt()
                            == 0);
            try (var clients = new Clients(broker)) {
                List<String> values = readCommitted(clients, plain);
                assertThat(values).hasSizeGreaterThanOrEqualTo(atLeast).isEqualTo(Clients.numbered("", values.size()));
                assertThat(readCommitted(clients, delayed)).containsExactlyInAnyOrderElementsOf(values);
            }
        }

        /** Reads up to a record of its own, because the markers of transactions take offsets too. */
        private static List<String> readCommitted(Clients clients, TestTopic topic) {
            get(clients.producer().send(record(topic, "end")));
            List<String> values = new ArrayList<>();
            Consumer<String, String> reader = clients.reader(topic, "isolation.level=read_committed");
            await("the end").until(() -> {
                reader.poll(Duration.ofMillis(50)).forEach(each -> values.add(each.value()));
                return values.remove("end");
            });
            return values;
        }

        @Override
        public void close() {
            stopping = true;
            get(thread);
        }
    }

    @Test
    void killedBackupLeavesTheEarlierOneAndAKilledBrokerOnlyDelaysIt() {
        var http = new Http(Ports.reserve());
        try (Tarry tarry = new Tarry()
                        .withOptions("--http-port", "" + http.port())
                        .withSettings(CLEANING)
                        .withJvmOptions("-Xmx256m")
                        .start();
                var clients = new Clients(tarry)) {
            backup.take(http);
            var load = new Load(clients);
            int committedBefore;
            try (load) {
                try (ChildProcess killed = backup.start(http, "--mb-per-second 1")) {
                    awaitProgress(killed);
                }
                backup.restore(tarry.dataFolder(), "--dry-run").awaitSuccess();

                ChildProcess interrupted = backup.start(http, "--mb-per-second 3");
                awaitProgress(interrupted);
                tarry.restartAfter(Tarry.Stop.SIGKILL);
                interrupted.awaitSuccess();
                assertThat(interrupted.stderr()).anyMatch(line -> line.endsWith("Trying again."));

                await("cleaning").until(() -> !http.get("/metrics").contains("tarry_cleaning_rewrites_total 0.0"));
                committedBefore = load.committed.get();
                backup.take(http);
            }
            tarry.process().close();
            Build.delete(tarry.dataFolder());

            try (ChildProcess killed = backup.restore(tarry.dataFolder())) {
                await("the restore")
                        .until(() -> killed.stderr().stream().anyMatch(line -> line.startsWith("Rebuilding")));
            }
            if (Files.exists(tarry.dataFolder().resolve("restoring"))) {
                backup.restore(tarry.dataFolder()).awaitSuccess();
            }

            Tarry.run("store", "verify", "--data-dir", tarry.dataFolder().toString())
                    .awaitSuccess();
            load.checkRestored(tarry.start(), http, committedBefore);
        }
    }

    @Test
    void secondRunCopiesOnlyWhatIsNew() {
        var http = new Http(Ports.reserve());
        try (Tarry tarry = new Tarry()
                .withOptions("--http-port", "" + http.port())
                .withSetting(CLEANING.get(0))
                .start()) {
            String record = "{'topic': 'orders', 'value': '" + "x".repeat(500_000) + "'}";
            IntStream.range(0, 10).forEach(n -> http.send(record));
            assertThat(backup.take(http)).isBetween(5_000_000L, 5_050_000L);

            IntStream.range(0, 3).forEach(n -> http.send(record));

            assertThat(backup.take(http)).isBetween(1_500_000L, 1_550_000L);
            assertThat(backup.take(http)).isLessThan(50_000);
        }
    }

    @Test
    void clusterIsBackedUpThroughAFollowerAcrossAFailoverAndFoundedAgain() {
        Load load;
        int committedBefore;
        try (var cluster = new TestCluster().withSettings(CLEANING).start();
                var clients = new Clients(cluster)) {
            load = new Load(clients);
            try (load) {
                await("some transactions").until(() -> load.committed.get() > 10);
                committedBefore = load.committed.get();
                ChildProcess running = backup.start(cluster.follower().http(), "--mb-per-second 3");
                awaitProgress(running);
                cluster.leader().tarry().process().close();
                running.awaitSuccess();
            }
        }

        try (var cluster = new TestCluster()) {
            backup.restore(cluster.newNode(2).tarry().dataFolder()).awaitSuccess();
            cluster.start();

            assertThat(cluster.node(3)
                            .http()
                            .json("GET", "/api/delayed/stats")
                            .path("paused")
                            .asBoolean())
                    .isTrue();
            load.checkRestored(cluster, cluster.leader().http(), committedBefore);
        }
    }

    private static void awaitProgress(ChildProcess backup) {
        await("the backup's progress").until(() -> backup.stderr().stream().anyMatch(line -> line.contains("% done")));
    }
}
