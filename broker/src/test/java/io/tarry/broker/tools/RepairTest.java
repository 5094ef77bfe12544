package io.tarry.broker.tools;

import static io.tarry.store.testing.Message.delayed;
import static io.tarry.store.testing.Message.message;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tarry.broker.testing.TestBroker;
import io.tarry.broker.testing.TestProducer;
import io.tarry.store.file.DamagedFileException;
import io.tarry.store.repair.OfflineStore;
import io.tarry.store.testing.Received;
import io.tarry.store.testing.SimulatedMachine;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.TreeSet;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class RepairTest {
    private static final Path LOG = SimulatedMachine.DATA.resolve("commitlog");
    private static final Pattern LOSS = Pattern.compile("(\\w+)-0: offsets (\\d+) to (\\d+)");

    private TestBroker broker = TestBroker.started();
    private final List<String> problems = new ArrayList<>();

    @AfterEach
    void close() {
        broker.close();
    }

    private List<String> verify() throws IOException {
        problems.clear();
        try (var store = new OfflineStore(broker.disk(), SimulatedMachine.DATA)) {
            store.loadLog();
            var inspection = new LogInspection(store, problems::add);
            inspection.includeCaches();
            inspection.run();
        } catch (DamagedFileException e) {
            problems.add(e.getMessage());
        }
        return problems;
    }

    /** Repairs the folder, and returns the losses that were reported. */
    private List<String> repair() throws IOException {
        try (var store = new OfflineStore(broker.disk(), SimulatedMachine.DATA)) {
            store.loadLogWithPlaceholders(problems::add);
            var inspection = new LogInspection(store, problems::add);
            inspection.run();
            store.deleteCheckpoint();
            inspection.dropDamage();
            return inspection.losses();
        }
    }

    private void flipBitIn(String text) throws IOException {
        for (Path file : broker.disk().filesUnder(LOG)) {
            int at = StandardCharsets.ISO_8859_1
                    .decode(broker.disk().readAll(file))
                    .toString()
                    .indexOf(text);
            if (at >= 0) {
                broker.disk().flipBit(file, at, 3);
                return;
            }
        }
        throw new AssertionError(text + " is not in the log");
    }

    /** Leaves 400 records in the topic "kept": the oldest in packed segments, and the rest in ordinary segments. */
    private void fillAndClean() {
        broker.createTopic("kept");
        broker.createTopic("gone");
        for (int i = 0; i < 400; i++) {
            broker.produce("kept", message(i + "x".repeat(i < 100 ? 100 : 1000)));
            if (i < 100) {
                broker.produce("gone", message("y".repeat(3000)));
            } else if (i == 100) {
                broker.deleteTopic("gone");
                broker.runFor(Duration.ofMinutes(6));
            }
        }
        broker.stop();
    }

    private void assertExactlyTheAnnouncedOffsetsAreLost(List<String> losses) throws IOException {
        var expected = new TreeSet<>(LongStream.range(0, 400).boxed().toList());
        for (String loss : losses) {
            MatchResult range = LOSS.matcher(loss).results().findFirst().orElseThrow();
            expected.subSet(Long.valueOf(range.group(2)), true, Long.valueOf(range.group(3)), true)
                    .clear();
        }
        broker.start();
        assertThat(broker.produce("kept", message("next"))).isEqualTo(400);
        expected.add(400L);
        assertThat(broker.records("kept")).extracting(Received::offset).containsExactlyElementsOf(expected);
        broker.stop();
        assertThat(verify()).isEmpty();
    }

    @Test
    void intactFolderPassesAlsoWithATornTail() throws IOException {
        fillAndClean();
        assertThat(verify()).isEmpty();

        broker.start().produce("kept", message("z".repeat(20_000)), delayed("t", "1h"));
        broker.kill().machine().cutPower(0.5);

        assertThat(verify()).isEmpty();
    }

    @Test
    void anyFlippedBitInTheLogIsFoundAndCostsOnlyTheOffsetsThatAreAnnounced() throws IOException {
        int found = 0;
        for (int seed = 0; seed < 60; seed++) {
            broker.close();
            broker = TestBroker.started();
            fillAndClean();
            var random = new Random(seed);
            for (int flips = 1 + seed % 3; flips > 0; flips--) {
                List<Path> files = broker.disk().filesUnder(LOG);
                Path file = files.get(random.nextInt(files.size()));
                int bytes = broker.disk().readAll(file).limit();
                int at = random.nextInt(3) == 0 ? random.nextInt(Math.min(bytes, 64)) : random.nextInt(bytes);
                broker.disk().flipBit(file, at, random.nextInt(8));
            }

            boolean sound = verify().isEmpty();
            List<String> losses = sound ? List.of() : repair();

            found += sound ? 0 : 1;
            assertExactlyTheAnnouncedOffsetsAreLost(losses);
        }
        assertThat(found).as("all but flips in unused bytes").isGreaterThan(45);
    }

    @Test
    void anyMissingFileCostsOnlyItsOwnOffsets() throws IOException {
        fillAndClean();
        int fileCount = broker.disk().filesUnder(LOG).size();
        for (int index = 0; index < fileCount; index++) {
            broker = TestBroker.started();
            fillAndClean();
            broker.disk().wipe(broker.disk().filesUnder(LOG).get(index));

            assertExactlyTheAnnouncedOffsetsAreLost(verify().isEmpty() ? List.of() : repair());
        }
    }

    @Test
    void oneDamagedBatchCostsOneBatch() throws IOException {
        broker.createTopic("t");
        broker.produceEach("t", "first", "victim", "last");
        broker.stop();
        flipBitIn("victim");

        assertThat(verify()).singleElement().asString().contains("00000000000000000000 is damaged at byte");
        assertThat(repair()).containsExactly("t-0: offsets 1 to 1");
        assertThat(broker.start().values("t")).containsExactly("first", "last");
    }

    @Test
    void topicWhoseCreationWasLostAfterTheLastSnapshotTakesOnlyItsOwnRecordsWithIt() throws IOException {
        broker.createTopic("old", TestBroker.FLUSHED);
        broker.createTopic("unlucky");
        broker.produceEach("unlucky", "orphan");
        broker.produceEach("old", "v");
        broker.kill();
        flipBitIn("unlucky");
        assertThatThrownBy(broker::start).hasMessageContaining("tarry store repair --data-dir");

        assertThat(repair()).singleElement().asString().contains("topic number 17: all offsets");

        assertThat(broker.start().values("old")).containsExactly("v");
        assertThat(broker.broker().topics().named("unlucky")).isNull();
    }

    @Test
    void damagedQueueIsFoundAndRebuiltWithoutLoss() throws IOException {
        fillAndClean();
        Path queueFile = broker.disk()
                .filesUnder(SimulatedMachine.DATA.resolve("consumequeue"))
                .get(0);
        broker.disk().flipBit(queueFile, 7, 0);

        assertThat(verify()).singleElement().asString().contains(queueFile + " is damaged");
        assertThat(repair()).isEmpty();
        assertExactlyTheAnnouncedOffsetsAreLost(List.of());
    }

    @Test
    void transactionWhoseBeginningIsLostIsAbortedAndHoldsUpNobody() throws IOException {
        broker.createTopic("t");
        TestProducer.init(broker, "p").write("t", "first of the transaction", "second");
        broker.produceEach("t", "plain");
        broker.runFor(Duration.ofSeconds(1));
        broker.kill();
        flipBitIn("first of the transaction");
        repair();

        assertThat(broker.start().committedValues("t", 0)).containsExactly("plain");
    }
}
