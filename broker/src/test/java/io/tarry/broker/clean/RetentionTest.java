package io.tarry.broker.clean;

import static io.tarry.store.testing.Message.delayed;
import static io.tarry.store.testing.Message.message;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tarry.broker.fetch.FetchResult;
import io.tarry.broker.fetch.OffsetLookup;
import io.tarry.broker.testing.Fetched;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class RetentionTest extends CleaningFixture {
    private static final Map<String, String> A_MINUTE = Map.of("retention.ms", "60000");

    @BeforeEach
    void start() {
        broker.start();
    }

    @Test
    void recordsExpireByTheirAppendTimeWhateverTheirTimestamp() {
        broker.createTopic("t", A_MINUTE);
        broker.produce("t", message("ancient").withTimestamp(1));
        broker.runFor(Duration.ofSeconds(45));
        broker.produce("t", message("young").withTimestamp(1));
        assertThat(broker.values("t")).containsExactly("ancient", "young");

        broker.runFor(Duration.ofSeconds(30));

        assertThat(broker.values("t")).containsExactly("young");
        assertThat(broker.fetch("t", 0, 0).error()).isEqualTo(Errors.OFFSET_OUT_OF_RANGE);
    }

    @Test
    void partitionKeepsAtLeastItsRetentionBytesAndLessThanOneBatchMore() {
        broker.createTopic("t", Map.of("retention.bytes", "10000"));
        fill("t", 300);

        broker.runFor(CHECK);

        assertThat(broker.broker().offsets().sizeBytes(broker.partition("t", 0)))
                .isBetween(10_000L, 11_069L);
        assertThat(usedBytes("commitlog")).isLessThan(SEGMENT_BYTES);
    }

    @Test
    void quietBrokerFreesExpiredRecordsWithoutFillingASegmentAndThenRests() {
        broker.createTopic("t", A_MINUTE);
        broker.produce("t", message("secret"));

        broker.runFor(Duration.ofMinutes(2));
        assertThat(isOnDisk("secret")).isFalse();

        long end = broker.broker().store().log().end();
        broker.runFor(Duration.ofHours(1));
        assertThat(broker.broker().store().log().end()).isEqualTo(end);
        assertThat(broker.produce("t", message("next"))).isEqualTo(1);
    }

    @Test
    void slowTopicAndPendingTimersKeepOnlyTheirOwnBytes() {
        broker.createTopic("fast", A_MINUTE);
        broker.createTopic("slow", Map.of("retention.ms", "-1"));
        for (int i = 0; i < 20; i++) {
            broker.produce("slow", message("kept-" + i));
            broker.produce("fast", delayed("timer-" + i, "365d"));
            fill("fast", 128);
        }

        broker.runFor(REWRITE_DELAY.plusMinutes(1));

        assertThat(usedBytes("commitlog")).isLessThan(SEGMENT_BYTES);
        assertThat(files("commitlog", "")).hasSizeLessThan(8);
        restartWithoutCaches();
        assertThat(broker.values("slow")).hasSize(20).startsWith("kept-0").endsWith("kept-19");
        broker.clock().stepWall(Duration.ofDays(365));
        broker.advance(Duration.ofSeconds(1));
        assertThat(broker.values("fast")).hasSize(20).startsWith("timer-0").endsWith("timer-19");
    }

    @Test
    void retentionOfADelayedRecordStartsAtDelivery() {
        broker.createTopic("t", Map.of("retention.ms", "7200000"));
        broker.produce("t", delayed("late", "6h"));

        broker.runFor(Duration.ofMinutes(7 * 60 + 59));
        assertThat(broker.values("t")).containsExactly("late");

        broker.runFor(Duration.ofMinutes(2));
        assertThat(broker.values("t")).isEmpty();
        assertThat(isOnDisk("late")).isFalse();
    }

    @Test
    void deletingRecordsOrATopicFreesTheDiskAndLostCachesReviveNothing() {
        broker.createTopic("trimmed");
        broker.createTopic("deleted");
        broker.produce("deleted", delayed("never", "1h"));
        fill("trimmed", 400);
        fill("deleted", 400);
        broker.produceEach("trimmed", "last");

        deleteBefore("trimmed", 400);
        broker.deleteTopic("deleted");
        broker.runFor(REWRITE_DELAY);
        assertThat(usedBytes("commitlog")).isLessThan(SEGMENT_BYTES);

        broker.createTopic("deleted");
        restartWithoutCaches();
        broker.runFor(Duration.ofHours(2));
        assertThat(contents("trimmed")).containsExactly("400:null=last");
        assertThat(broker.values("deleted")).isEmpty();
    }

    @Test
    void steadyLoadWithMixedRetentionsLevelsOffBelowTwiceTheLiveBytesAndTwoSegments() {
        Map<String, Integer> seconds = Map.of("short", 20, "medium", 120, "long", 600);
        seconds.forEach((topic, age) -> broker.createTopic(topic, Map.of("retention.ms", age + "000")));
        for (int second = 0; second < 1500; second++) {
            fill("short", 2);
            fill("medium", 1);
            fill("long", second % 2);
            broker.runFor(Duration.ofSeconds(1));

            long liveBytes = seconds.keySet().stream()
                    .mapToLong(topic -> broker.broker().offsets().sizeBytes(broker.partition(topic, 0)))
                    .sum();
            assertThat(usedBytes("commitlog")).as("after %d s", second).isLessThan(2 * liveBytes + 2 * SEGMENT_BYTES);
        }
        assertThat(usedBytes("consumequeue")).as("5,250 slots were written").isLessThan(5250 * 56 * 2 / 3);
        assertThat(broker.records("long")).hasSizeBetween(300, 306);
    }

    @Test
    void answerThatIsStillBeingSentOutlivesTheCleaningOfItsSegment() {
        broker.createTopic("t", A_MINUTE);
        broker.produceEach("t", "in flight");
        FetchResult sending = broker.await(broker.hold("t", 0, 0, Duration.ZERO));

        broker.runFor(Duration.ofMinutes(2));

        assertThat(isOnDisk("in flight")).isFalse();
        assertThat(Fetched.take(sending).values()).containsExactly("in flight");
    }

    @Test
    void largestTimestampIsThatOfARecordThatIsStillThere() {
        broker.createTopic("t");
        for (long timestamp : List.of(900L, 300L, 500L, 400L)) {
            broker.produce("t", message("v").withTimestamp(timestamp));
        }

        deleteBefore("t", 1);

        assertThat(broker.broker().offsets().latestByTimestamp(broker.partition("t", 0)))
                .isEqualTo(new OffsetLookup.Found(2, 500, 0));
    }

    @Test
    void cleanerKeepsToItsRate() {
        broker.set("log.cleaner.io.max.bytes.per.second", 10_000).restart();
        broker.createTopic("t");
        fill("t", 1000);
        deleteBefore("t", 1000);

        broker.runFor(Duration.ofSeconds(50));
        assertThat(usedBytes("commitlog")).isBetween(550_000L, 850_000L);

        broker.runFor(Duration.ofSeconds(100));
        assertThat(usedBytes("commitlog")).isLessThan(SEGMENT_BYTES);
    }

    @Test
    void flippedBitInAPackedFileIsReportedAndItsNeighboursAreServed() {
        broker.createTopic("kept");
        broker.createTopic("gone");
        broker.produceEach("kept", "before", "victim", "after");
        fill("gone", 200);
        broker.deleteTopic("gone");
        broker.runFor(REWRITE_DELAY);
        Path packed = files("commitlog", ".plain").get(0);

        broker.disk().flipBit(packed, find(packed, "victim"), 0);

        assertThat(broker.fetch("kept", 0, 0).values()).containsExactly("before");
        assertThat(broker.fetch("kept", 0, 1).error()).isEqualTo(Errors.CORRUPT_MESSAGE);
        assertThat(broker.fetch("kept", 0, 2).values()).containsExactly("after");
    }

    @Test
    void missingPackedFileOrSnapshotsStopTheStart() {
        broker.createTopic("t", A_MINUTE);
        fill("t", 200);
        broker.runFor(REWRITE_DELAY);
        broker.stop();

        files("config", ".a").forEach(broker.disk()::wipe);
        files("config", ".b").forEach(broker.disk()::wipe);
        assertThatThrownBy(broker::start).hasMessageContainingAll("snapshot.a", "has been cleaned");

        broker.disk().wipe(files("commitlog", ".plain").get(0));
        assertThatThrownBy(broker::start).hasMessageContainingAll("00000000000000000000 is missing", "store repair");
    }
}
