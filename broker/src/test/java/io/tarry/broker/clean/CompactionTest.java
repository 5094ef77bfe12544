package io.tarry.broker.clean;

import static io.tarry.store.testing.Message.message;
import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.broker.fetch.EpochEnd;
import io.tarry.broker.testing.TestBroker;
import io.tarry.store.testing.Crash;
import io.tarry.store.testing.Received;
import io.tarry.store.testing.TestBatch;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.kafka.common.record.internal.CompressionType;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class CompactionTest extends CleaningFixture {
    private static final int BASE_TIMESTAMP_AT = 27;

    private static Map<String, String> compacted(String... more) {
        var settings =
                new HashMap<>(Map.of("cleanup.policy", "compact", "segment.ms", "1", "min.cleanable.dirty.ratio", "0"));
        for (int i = 0; i < more.length; i += 2) {
            settings.put(more[i], more[i + 1]);
        }
        return settings;
    }

    @ParameterizedTest
    @EnumSource(CompressionType.class)
    void lastRecordOfEachKeyStaysAtItsOffset(CompressionType codec) {
        broker.start().createTopic("t", compacted());
        broker.produce(
                "t",
                TestBatch.batch(
                                message("old").withKey("a"),
                                message("only")
                                        .withKey("b")
                                        .withHeader("h", "1")
                                        .withTimestamp(77),
                                message("old").withKey("c"))
                        .compressed(codec));
        put("t", "a", "old");
        put("t", "c", "new");
        put("t", "a", "new");

        broker.runFor(CHECK);

        assertThat(contents("t")).containsExactly("1:b=only", "4:c=new", "5:a=new");
        assertThat(broker.records("t").get(0)).isEqualTo(new Received(1, 77, "b", "only", List.of("h=1")));
        assertThat(broker.fetch("t", 0, 3).values()).containsExactly("new", "new");
        restartWithoutCaches();
        assertThat(contents("t")).containsExactly("1:b=only", "4:c=new", "5:a=new");
    }

    /** Kafka's brokers accept negative timestamps, but Kafka's record builder refuses to write them again. */
    @ParameterizedTest
    @ValueSource(strings = {"producer", "gzip"})
    void timestampBefore1970SurvivesARewriteAndCompaction(String compression) {
        broker.start().createTopic("t", compacted("compression.type", compression));
        ByteBuffer batch = TestBatch.batch(
                        message("old").withKey("a"), message("odd").withKey("b"))
                .encode();
        broker.await(broker.send("t", 0, TestBatch.reseal(batch.putLong(BASE_TIMESTAMP_AT, -42))));
        put("t", "a", "new");

        broker.runFor(CHECK);

        assertThat(contents("t")).containsExactly("1:b=odd", "2:a=new");
        assertThat(broker.records("t").get(0).timestamp()).isEqualTo(-42);
    }

    @Test
    void headerNameThatIsNotTextKeepsItsBytes() {
        broker.start().createTopic("t", compacted());
        ByteBuffer batch = TestBatch.batch(
                        message("superseded").withKey("a"),
                        message("odd").withKey("b").withHeader("name?", "v"))
                .encode();
        broker.await(broker.send("t", 0, TestBatch.reseal(batch.put(batch.limit() - 3, (byte) 0xff))));
        put("t", "a", "new");

        broker.runFor(CHECK);

        assertThat(isOnDisk("superseded")).isFalse();
        assertThat(isOnDisk("name\u00ff")).isTrue();
    }

    @Test
    void sameKeyInAnotherPartitionOrTopicIsAnotherKey() {
        broker.start().createTopic("t", 2, compacted());
        broker.createTopic("u", compacted());
        put("t", "k", "first");
        broker.produce(
                "t",
                1,
                TestBatch.batch(message("x").withKey("x"), message("second").withKey("k")));
        put("u", "y", "y");
        put("u", "k", "third");

        broker.runFor(CHECK);

        assertThat(broker.values("t")).containsExactly("first");
    }

    @Test
    void tombstoneStaysForItsRetentionAndTheEndCanStillBeReached() {
        broker.start().createTopic("t", compacted("delete.retention.ms", "3600000"));
        put("t", "stays", "v");
        put("t", "goes", "secret");
        put("t", "goes", null);

        broker.runFor(Duration.ofMinutes(59));
        assertThat(contents("t")).containsExactly("0:stays=v", "2:goes=null");
        assertThat(isOnDisk("secret")).isFalse();

        broker.restart();
        broker.runFor(Duration.ofMinutes(2));
        assertThat(contents("t")).containsExactly("0:stays=v");
        assertThat(broker.fetch("t", 0, 1).nextOffset()).isEqualTo(3);
    }

    @Test
    void recordsYoungerThanTheMinimumLagAreLeftAlone() {
        broker.start().createTopic("t", compacted("min.compaction.lag.ms", "600000"));
        put("t", "k", "1");
        put("t", "k", "2");

        broker.runFor(Duration.ofMinutes(9));
        assertThat(broker.values("t")).containsExactly("1", "2");

        broker.runFor(Duration.ofMinutes(2));
        assertThat(broker.values("t")).containsExactly("2");
    }

    @Test
    void maximumLagOverrulesTheDirtyRatioAndAnOpenSegment() {
        broker.start()
                .createTopic(
                        "t",
                        Map.of(
                                "cleanup.policy",
                                "compact",
                                "min.cleanable.dirty.ratio",
                                "1",
                                "max.compaction.lag.ms",
                                "600000"));
        put("t", "k", "secret");
        broker.runFor(Duration.ofMinutes(11));
        put("t", "k", "new");

        broker.runFor(Duration.ofMinutes(9));
        assertThat(isOnDisk("secret")).isTrue();

        broker.runFor(Duration.ofMinutes(2));
        assertThat(isOnDisk("secret")).isFalse();
    }

    @Test
    void moreKeysThanTheTableHoldsTakeMoreRounds() {
        broker.set("log.cleaner.dedupe.buffer.size", 256).start().createTopic("t", compacted());
        for (String value : List.of("old", "new")) {
            broker.produce(
                    "t",
                    TestBatch.batch(IntStream.range(0, 100)
                            .mapToObj(i -> message(value).withKey("k" + i))
                            .toList()));
        }

        broker.runFor(CHECK);

        assertThat(broker.values("t")).hasSize(100).containsOnly("new");
    }

    @Test
    void busyTopicOnDefaultSettingsStaysSmallAndSoDoesItsQueue() {
        broker.start().createTopic("t", Map.of("cleanup.policy", "compact"));
        put("t", "first", "never replaced");
        for (int i = 0; i < 6000; i++) {
            put("t", "k" + i % 20, KILOBYTE);
            broker.advance(Duration.ofMillis(200));
            assertThat(usedBytes("commitlog")).isLessThan(2 * 22_000 + 2 * SEGMENT_BYTES);
        }

        assertThat(usedBytes("consumequeue")).isLessThan(6000 * 56 / 3);
        assertThat(broker.values("t")).startsWith("never replaced");
    }

    @Test
    void compactingAgainDoesNotCopyOtherTopics() {
        broker.start().createTopic("t", compacted());
        broker.createTopic("bulk");
        put("t", "a", "1");
        put("t", "b", "1");
        put("t", "a", "2");
        fill("bulk", 100);
        broker.runFor(CHECK);
        Path bulk = files("commitlog", ".plain").get(0);

        put("t", "b", "2");
        broker.runFor(CHECK);

        assertThat(contents("t")).containsExactly("2:a=2", "3:b=2");
        assertThat(files("commitlog", ".plain")).contains(bulk);
        assertThat(broker.values("bulk")).hasSize(100);
    }

    @Test
    void topicThatTurnsToCompactionHasItsPackedRecordsCompacted() {
        broker.start().createTopic("t");
        broker.createTopic("gone");
        put("t", "k", "1");
        put("t", "k", "2");
        fill("gone", 200);
        broker.deleteTopic("gone");
        broker.runFor(REWRITE_DELAY);

        alter("t", compacted());
        broker.runFor(CHECK);

        assertThat(contents("t")).containsExactly("1:k=2");
    }

    @Test
    void compactAndDeleteDoesBothAndCountsOnlyTheBytesThatAreLeft() {
        broker.start()
                .createTopic(
                        "t",
                        compacted(
                                "cleanup.policy",
                                "compact,delete",
                                "retention.bytes",
                                "30000",
                                "retention.ms",
                                "3600000"));
        put("t", "first", "v");
        for (int i = 0; i < 100; i++) {
            put("t", "k", KILOBYTE);
            broker.runFor(Duration.ofSeconds(1));
        }
        broker.runFor(CHECK);
        assertThat(broker.values("t")).containsExactly("v", KILOBYTE);

        broker.runFor(Duration.ofHours(1));
        assertThat(broker.values("t")).isEmpty();
    }

    @Test
    void consumerAtTheEndOfAnEpochIsNotToldOfTruncationBecauseThatEndWasCompacted() {
        broker.start().createTopic("t", compacted());
        put("t", "a", "1");
        put("t", "b", "1");
        broker.restart();
        put("t", "b", "2");

        broker.runFor(CHECK);

        assertThat(contents("t")).containsExactly("0:a=1", "2:b=2");
        assertThat(broker.broker().offsets().endOfEpoch(broker.partition("t", 0), 0))
                .isEqualTo(new EpochEnd(0, 2));
    }

    @Test
    void powerCutAtAnyStepOfCleaningLosesNothingAndRevivesNothing() {
        for (int changes = 0; ; changes++) {
            try (TestBroker each = new TestBroker(changes, SEGMENT_BYTES).start()) {
                each.createTopic("t", compacted("delete.retention.ms", "0", "flush.messages", "1"));
                each.createTopic("other", TestBroker.FLUSHED);
                each.produceEach("other", "bystander");
                each.produce(
                        "t", message("v").withKey("deleted"), message("old").withKey("k"));
                each.produce(
                        "t", message(null).withKey("deleted"), message("new").withKey("k"));

                each.disk().crashAfter(changes);
                try {
                    each.runFor(CHECK.multipliedBy(3));
                    each.disk().cancelCrash();
                    assertThat(changes).isGreaterThan(50);
                    return;
                } catch (Crash crash) {
                    each.cutPower().start().runFor(CHECK.multipliedBy(3));
                }

                assertThat(each.values("t")).as("after %d changes", changes).containsExactly("new");
                assertThat(each.values("other")).containsExactly("bystander");
            }
        }
    }
}
