package io.tarry.broker;

import static io.tarry.store.testing.Message.delayed;
import static io.tarry.store.testing.Message.message;
import static io.tarry.store.testing.SimulatedMachine.DATA;
import static io.tarry.store.testing.TestBatch.batch;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ofDays;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.tarry.broker.testing.DiskDamage;
import io.tarry.broker.testing.TestBroker;
import io.tarry.store.folder.StoreOpenException;
import io.tarry.store.testing.Crash;
import io.tarry.store.testing.Received;
import io.tarry.store.testing.SimulatedDisk;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** How startup handles a data folder that has a torn write, is damaged, or is partly deleted. */
class RecoveryTest {
    @AutoClose
    private final TestBroker broker = TestBroker.started();

    private final SimulatedDisk disk = broker.disk();

    @BeforeEach
    void createTopics() {
        createTopics(broker);
    }

    private static void createTopics(TestBroker target) {
        target.createTopic("orders");
        target.createTopic("safe", TestBroker.FLUSHED);
    }

    @Test
    void wholeFramesThatWereNeverDispatchedAreKeptAndATornOneIsDropped() {
        broker.runner().pause("flusher");
        for (String value : List.of("first", "second", "third")) {
            var answer = broker.send("safe", message(value));
            broker.settle();
            assertThat(answer).isNotDone();
        }
        broker.kill();
        DiskDamage.flipBitIn(disk, "third");

        broker.start();

        assertThat(broker.produce("safe", message("next"))).isEqualTo(2);
        assertThat(broker.values("safe")).containsExactly("first", "second", "next");
    }

    @Test
    void nothingOfACutTailComesBackAfterASecondCrash() {
        broker.produceEach("orders", "kept", "torn");
        broker.produceEach("orders", Collections.nCopies(200, "lost").toArray(String[]::new));
        broker.kill().machine().cutPower(1);
        DiskDamage.flipBitIn(disk, "torn");

        broker.start().produceEach("safe", "flushed");
        broker.produceEach("orders", "anew");
        broker.kill().machine().cutPower(1);

        assertThat(broker.start().values("orders")).containsExactly("kept", "anew");
    }

    /**
     * A second broker first writes the frames that will come next. Those bytes are then sent as record content, placed
     * at exactly the positions that the frames would have.
     */
    @Test
    void contentThatLooksLikeTheNextFramesIsNeverTakenForThem() {
        Path segment = disk.filesUnder(DATA.resolve("commitlog")).get(0);
        int contentAt;
        byte[] future;
        try (TestBroker twin = TestBroker.started()) {
            createTopics(twin);
            sendContentThatIsThenTorn(twin, "?".repeat(1_000).getBytes(UTF_8));
            contentAt = DiskDamage.indexOf(twin.disk(), segment, "?".repeat(1_000));
            twin.start().produceEach("orders", "x".repeat(200), "forged");
            future = twin.disk().contentOf(segment);
        }
        sendContentThatIsThenTorn(broker, Arrays.copyOfRange(future, contentAt, contentAt + 1_000));
        assertThat(DiskDamage.indexOf(disk, segment, "forged")).isPositive();

        broker.start().produceEach("orders", "x".repeat(200));
        broker.kill().start();

        assertThat(broker.values("orders")).containsExactly("x".repeat(200));
    }

    private static void sendContentThatIsThenTorn(TestBroker target, byte[] content) {
        target.produce("orders", message("torn").withBinaryHeader("h", content));
        DiskDamage.flipBitIn(target.kill().disk(), "torn");
    }

    @Test
    void timersOfACutTailAreGoneAndThoseThatTakeTheirPlaceFire() {
        broker.produce("safe", delayed("kept", "3s"));
        broker.produce("orders", delayed("cut-1", "100ms"), delayed("cut-2", "2s"));
        broker.advance(ofMillis(100));
        assertThat(broker.values("orders")).containsExactly("cut-1");

        broker.cutPowerLosingAllUnflushed().start();
        broker.produce("orders", delayed("new-1", "1ms"), delayed("new-2", "2s"));
        broker.advance(ofSeconds(3));

        assertThat(broker.values("orders")).containsExactly("new-1", "new-2");
        assertThat(broker.values("safe")).containsExactly("kept");
    }

    @Test
    void damageBelowTheFlushedPositionIsNamedAndNothingIsCut() {
        broker.produceEach("safe", "first", "second", "third");
        broker.kill();
        Path segment = DiskDamage.flipBitIn(disk, "second");
        byte[] before = disk.contentOf(segment);

        assertThatThrownBy(broker::start)
                .isInstanceOf(StoreOpenException.class)
                .hasMessageContainingAll(segment.toString(), "is damaged at byte");
        assertThat(disk.contentOf(segment)).isEqualTo(before);
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1, 2})
    void missingSegmentIsNamed(int index) {
        broker.produceEach("orders", "a".repeat(100_000), "b".repeat(100_000), "c".repeat(100_000));
        broker.stop();
        Path segment = disk.filesUnder(DATA.resolve("commitlog")).get(index);
        disk.wipe(segment);

        assertThatThrownBy(broker::start)
                .isInstanceOf(StoreOpenException.class)
                .hasMessageContaining(segment + " is missing");
    }

    @Test
    void damagedOldBatchIsReportedAndItsNeighboursAreServed() {
        broker.produceEach("orders", "first", "second", "third");
        broker.stop();
        DiskDamage.flipBitIn(disk, "second");

        broker.start();

        assertThat(broker.fetch("orders", 0, 0).values()).containsExactly("first");
        assertThat(broker.fetch("orders", 0, 1).error()).isEqualTo(Errors.CORRUPT_MESSAGE);
        assertThat(broker.fetch("orders", 0, 2).values()).containsExactly("third");
    }

    @Test
    void oldBatchIsVerifiedOnceAMinuteHoweverManyReadIt() {
        broker.produceEach("orders", "first", "second", "third");
        broker.stop();
        assertThat(broker.start().fetch("orders", 0, 1).values()).containsExactly("second", "third");
        DiskDamage.flipBitIn(disk, "first");
        DiskDamage.flipBitIn(disk, "third");

        assertThat(broker.fetch("orders", 0, 0).error()).isEqualTo(Errors.CORRUPT_MESSAGE);
        broker.advance(ofSeconds(59));
        assertThat(broker.fetch("orders", 0, 2).error()).isEqualTo(Errors.NONE);
        broker.advance(ofSeconds(1));
        assertThat(broker.fetch("orders", 0, 2).error()).isEqualTo(Errors.CORRUPT_MESSAGE);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "consumequeue",
                "index",
                "checkpoint",
                "consumequeue index checkpoint",
                "config/snapshot.a",
                "config/snapshot.b",
                "consumequeue index checkpoint config/snapshot.a"
            })
    void deletingCachesLosesAndRevivesNothing(String paths) {
        List<Received> before = liveAndStop();

        Arrays.stream(paths.split(" ")).map(DATA::resolve).forEach(disk::wipe);

        assertLifeGoesOnFrom(before);
    }

    @ParameterizedTest
    @ValueSource(strings = {"index", "checkpoint", "config/snapshot.a", "config/snapshot.b"})
    void damagedCacheIsRebuilt(String path) {
        List<Received> before = liveAndStop();

        assertThat(disk.filesUnder(DATA.resolve(path))).isNotEmpty().allSatisfy(file -> disk.flipBit(file, 30, 1));

        assertLifeGoesOnFrom(before);
    }

    @ParameterizedTest
    @ValueSource(ints = {-400, 400})
    void startsAfterTheWallClockHasStepped(int days) {
        broker.produceEach("orders", "before");
        broker.kill().clock().stepWall(ofDays(days));

        broker.start().produce("orders", message("after").withTimestamp(broker.nowMs()));

        assertThat(broker.values("orders")).containsExactly("before", "after");
    }

    @Test
    void crashAtAnyPointOfTheFirstStartLeavesAFolderThatWorks() {
        for (int changes = 0; ; changes++) {
            try (var fresh = new TestBroker(changes, TestBroker.SEGMENT_BYTES)) {
                fresh.disk().crashAfter(changes);
                Throwable crash = catchThrowable(fresh::start);
                fresh.kill().start().createTopic("safe", TestBroker.FLUSHED);
                fresh.produceEach("safe", "a");

                assertThat(fresh.cutPowerLosingAllUnflushed().start().values("safe"))
                        .containsExactly("a");
                if (crash == null) {
                    return;
                }
                assertThat(crash).isInstanceOf(Crash.class);
            }
        }
    }

    /**
     * If such a segment came back, it would follow a segment that has since been truncated, and could contain frames of
     * the discarded tail.
     */
    @Test
    void segmentThatAKilledRecoveryDeletedStaysDeletedAfterAPowerCut() {
        Path log = DATA.resolve("commitlog");
        broker.produceEach("safe", "x".repeat(50_000));
        for (int changes = 0; changes < 25; changes++) {
            broker.produceEach("orders", "rolls over and is lost".repeat(4_000));
            broker.cutPowerLosingAllUnflushed();
            assertThat(disk.filesUnder(log)).hasSizeGreaterThan(1);
            disk.crashAfter(changes);
            assertThat(catchThrowable(broker::start)).matches(ending -> ending == null || ending instanceof Crash);

            broker.kill().start().cutPowerLosingAllUnflushed();

            assertThat(disk.filesUnder(log)).hasSize(1);
            broker.start();
        }
    }

    /**
     * Creates a deleted topic, a producer, and released and pending timers, and stops the broker. Returns the records
     * of the remaining topic.
     */
    private List<Received> liveAndStop() {
        broker.createTopic("gone");
        broker.produce("gone", message("dead"), delayed("dead", "1h"));
        broker.deleteTopic("gone");
        broker.produce(
                "orders", batch(message("now"), delayed("released", "1s")).from(7, 0, 0));
        broker.produce("orders", batch(Collections.nCopies(150, delayed("pending", "1h"))));
        broker.advance(ofSeconds(1));
        List<Received> records = broker.records("orders");
        assertThat(records).hasSize(2);
        broker.stop();
        return records;
    }

    private void assertLifeGoesOnFrom(List<Received> before) {
        broker.start()
                .produce(
                        "orders",
                        batch(message("now"), delayed("released", "1s")).from(7, 0, 0));
        broker.advance(ofMinutes(1));
        assertThat(broker.records("orders")).isEqualTo(before);

        broker.createTopic("gone");
        broker.advance(ofHours(1));
        assertThat(broker.values("orders"))
                .hasSize(152)
                .filteredOn("pending"::equals)
                .hasSize(150);
        assertThat(broker.values("gone")).isEmpty();
    }
}
