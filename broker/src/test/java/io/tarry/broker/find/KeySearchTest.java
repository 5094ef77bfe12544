package io.tarry.broker.find;

import static io.tarry.store.testing.Message.delayed;
import static io.tarry.store.testing.Message.message;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tarry.broker.testing.TestBroker;
import io.tarry.broker.testing.TestProducer;
import io.tarry.store.key.KeyHashes;
import io.tarry.store.testing.Message;
import io.tarry.store.testing.SimulatedMachine;
import io.tarry.store.testing.TestBatch;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.apache.kafka.common.record.internal.CompressionType;
import org.apache.kafka.common.utils.Utils;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class KeySearchTest {
    private static final Path INDEX = SimulatedMachine.DATA.resolve("index/keys");

    private final TestBroker broker = TestBroker.started();

    @AfterEach
    void close() {
        broker.close();
    }

    private KeyPage page(KeyQuery query) {
        return broker.await(broker.broker().keySearch().find(query));
    }

    /** The values of all pages. */
    private List<String> find(String topic, String key, long fromMs, long untilMs, int pageSize) {
        var values = new ArrayList<String>();
        for (RecordPoint next = RecordPoint.START; next != null; ) {
            KeyPage page = page(new KeyQuery(topic, UTF_8.encode(key), fromMs, untilMs, pageSize, next));
            assertThat(page.records()).hasSizeLessThanOrEqualTo(pageSize);
            page.records().forEach(record -> values.add(Utils.utf8(record.value())));
            next = page.next();
        }
        return values;
    }

    private List<String> find(String topic, String key) {
        return find(topic, key, Long.MIN_VALUE, Long.MAX_VALUE, KeyQuery.MAX_LIMIT);
    }

    @ParameterizedTest
    @EnumSource(CompressionType.class)
    void findsTheWholeRecordAmongItsNeighboursAsSoonAsItIsAcknowledged(CompressionType codec) {
        broker.createTopic("t", 2, Map.of());
        broker.createTopic("other");
        broker.produce("other", message("elsewhere").withKey("k"));
        Message wanted = message("v").withKey("k").withTimestamp(7).withHeader("h", null);
        broker.produce(
                "t",
                1,
                TestBatch.batch(message("no key"), wanted, message("x").withKey("kk"))
                        .compressed(codec));

        assertThat(page(KeyQuery.of("t", UTF_8.encode("k"))))
                .isEqualTo(new KeyPage(
                        List.of(new FoundRecord(
                                1,
                                1,
                                7,
                                UTF_8.encode("k"),
                                UTF_8.encode("v"),
                                List.of(new FoundRecord.Header("h", null)))),
                        null));
        assertThat(find("t", "")).isEmpty();
    }

    @Test
    void agreesWithAMapThroughSpillsMergesCrashesAndLostFiles() {
        broker.createTopic("t", 3, TestBroker.FLUSHED);
        var random = new Random(7);
        var expected = new TreeMap<String, List<String>>();
        for (int round = 0; round < 600; round++) {
            var batch = new ArrayList<Message>();
            for (int i = random.nextInt(1, 20); i > 0; i--) {
                String key = random.nextBoolean() ? "hot" : "k" + random.nextInt(200);
                batch.add(message(round + "." + i).withKey(key));
                expected.computeIfAbsent(key, any -> new ArrayList<>()).add(round + "." + i);
            }
            broker.produce("t", random.nextInt(3), TestBatch.batch(batch).compressed(CompressionType.forId(round % 5)));
            broker.advance(Duration.ofSeconds(1));
            if (round % 97 == 96) {
                broker.cutPower().start();
            } else if (round == 300) {
                broker.stop();
                broker.disk().wipe(INDEX);
                broker.start();
            }
        }

        expected.forEach((key, values) ->
                assertThat(find("t", key, Long.MIN_VALUE, Long.MAX_VALUE, 7)).isEqualTo(values));
        assertThat(broker.disk().filesUnder(INDEX)).hasSizeBetween(2, 30);
    }

    @Test
    void timeRangeIncludesItsStartAndNotItsEnd() {
        broker.createTopic("t");
        for (long timestamp : List.of(10L, 30L, 20L, 19L, 40L, 29L)) {
            broker.produce("t", message("" + timestamp).withKey("k").withTimestamp(timestamp));
        }

        assertThat(find("t", "k", 20, 30, 10)).containsExactly("20", "29");
    }

    @Test
    void keysWhoseHashesCollideAreNotMistakenForEachOther() {
        broker.createTopic("t");
        int topic = broker.partition("t", 0).topic().number();
        ByteBuffer one = UTF_8.encode("key-3846235");
        ByteBuffer other = UTF_8.encode("key-9526182");
        assertThat(KeyHashes.of(topic, one, 0, one.limit()) >>> 16)
                .isEqualTo(KeyHashes.of(topic, other, 0, other.limit()) >>> 16);

        broker.produce("t", message("one").withKey("key-3846235"));
        broker.produce("t", message("other").withKey("key-9526182"));

        assertThat(find("t", "key-3846235")).containsExactly("one");
        assertThat(find("t", "key-9526182")).containsExactly("other");
    }

    @Test
    void recordOfATransactionIsFoundOnlyOnceItIsCommittedAndAMarkerNever() {
        broker.createTopic("t");
        TestProducer producer = TestProducer.init(broker, "p");
        producer.write("t", 0, message("aborted").withKey("k")).abort();
        producer.write("t", 0, message("committed").withKey("k"));
        broker.produce("t", message("plain").withKey("k"));
        assertThat(find("t", "k")).containsExactly("plain");

        producer.commit();
        assertThat(find("t", "k")).containsExactly("committed", "plain");
        assertThat(find("t", "\0\0\0\1")).as("the key of a commit marker").isEmpty();
    }

    @Test
    void delayedRecordIsFoundOnceItIsReleased() {
        broker.createTopic("t");
        broker.produce("t", delayed("later", "1h").withKey("k"));
        assertThat(find("t", "k")).isEmpty();

        broker.advance(Duration.ofHours(1));

        assertThat(find("t", "k")).containsExactly("later");
    }

    @ParameterizedTest
    @ValueSource(strings = {"delete", "compact"})
    void indexShrinksWithTheLog(String policy) {
        broker.createTopic("t", Map.of("cleanup.policy", policy, "retention.ms", "60000", "segment.ms", "60000"));
        for (int round = 0; round < 100; round++) {
            broker.produce(
                    "t",
                    TestBatch.batch(IntStream.range(0, 50)
                            .mapToObj(i -> message("old").withKey("k" + i))
                            .toList()));
        }
        broker.runFor(Duration.ofSeconds(45));
        assertThat(broker.disk().usedBytesUnder(INDEX)).isGreaterThan(70_000);

        broker.runFor(Duration.ofMinutes(2));
        broker.produce("t", message("new").withKey("k1"));

        assertThat(broker.disk().usedBytesUnder(INDEX)).isLessThan(10_000);
        assertThat(find("t", "k1")).isEqualTo(policy.equals("delete") ? List.of("new") : List.of("old", "new"));
    }

    @Test
    void topicCanDoWithoutTheIndex() {
        broker.createTopic("t", Map.of("key.index.enable", "false"));
        broker.produce(
                "t",
                TestBatch.batch(IntStream.range(0, 500)
                        .mapToObj(i -> message("v").withKey("k" + i))
                        .toList()));
        broker.runFor(Duration.ofMinutes(1));

        assertThat(broker.disk().filesUnder(INDEX)).isEmpty();
        assertThatThrownBy(() -> find("t", "k1")).hasMessageContaining("key.index.enable=false");
    }
}
