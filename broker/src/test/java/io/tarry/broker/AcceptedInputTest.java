package io.tarry.broker;

import static io.tarry.store.testing.Message.delayed;
import static io.tarry.store.testing.Message.message;
import static io.tarry.store.testing.TestBatch.batch;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ofDays;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tarry.broker.config.TopicPolicy;
import io.tarry.broker.find.KeyQuery;
import io.tarry.broker.testing.BoundaryScenario;
import io.tarry.broker.testing.TestBroker;
import io.tarry.broker.testing.TestProducer;
import io.tarry.broker.txn.TransactionalId;
import io.tarry.store.memory.HeapLimits;
import io.tarry.store.queue.QueuedBatches;
import io.tarry.store.record.Batch;
import io.tarry.store.record.Decompressor;
import io.tarry.store.record.DecompressorPool;
import io.tarry.store.record.RecordCursor;
import io.tarry.store.testing.Message;
import io.tarry.store.testing.TestBatch;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import org.apache.kafka.common.InvalidRecordException;
import org.apache.kafka.common.errors.RecordTooLargeException;
import org.apache.kafka.common.header.internals.RecordHeader;
import org.apache.kafka.common.record.internal.CompressionType;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Input at the edge of what is accepted. It must neither stop the broker nor be stored so that consumers cannot read
 * it.
 */
class AcceptedInputTest {
    private static final int ATTRIBUTES_AT = 21;

    @AutoClose
    private final TestBroker broker = new TestBroker(1, 4 << 20).start();

    @Test
    void settingsWithControlCharactersAroundThemMeanWhatKafkasParserReads() {
        broker.createTopic(
                "orders", Map.of("delay.default.ms", "5000\0", "key.index.enable", "\1true", "delay.enable", "true\0"));
        broker.produceEach("orders", "held");
        broker.await(broker.broker()
                .configurables()
                .get(0)
                .alter(
                        "",
                        before -> Map.of("delay.release.paused", "true\0", "log.retention.hours", "-1\0"),
                        /* validateOnly= */ false));

        broker.restartAfter(ofHours(1));

        TopicPolicy policy = broker.partition("orders", 0).topic().policy();
        assertThat(List.of(
                        policy.defaultDelayMs(),
                        policy.keysIndexed(),
                        policy.cleanup().retentionMs()))
                .isEqualTo(List.of(5000L, true, -1L));
        assertThat(broker.values("orders")).as("released in spite of the pause").isEmpty();
    }

    @Test
    void storedSettingThatCannotBeUsedGivesWayToItsDefault() {
        TopicPolicy policy =
                broker.broker().topicSettings().policyOf(Map.of("retention.ms", "soon", "delay.default.ms", "5"));

        assertThat(policy.cleanup().retentionMs()).isEqualTo(ofDays(7).toMillis());
        assertThat(policy.defaultDelayMs()).isEqualTo(5);
    }

    @Test
    void recordWithTheMostHeadersIsReleasedIndexedAndCompacted() {
        broker.createTopic("orders", Map.of("cleanup.policy", "compact", "max.compaction.lag.ms", "1"));
        broker.produce("orders", withHeaders(delayed("v", "1s").withKey("k"), RecordCursor.MAX_HEADERS - 1));

        broker.runFor(ofMinutes(2));
        broker.restart();

        assertThat(broker.await(broker.broker().keySearch().find(KeyQuery.of("orders", UTF_8.encode("k"))))
                        .records())
                .singleElement()
                .satisfies(found -> assertThat(found.headers()).hasSize(RecordCursor.MAX_HEADERS + 1));
        assertThatThrownBy(() ->
                        broker.produce("orders", withHeaders(message("v").withKey("k"), RecordCursor.MAX_HEADERS + 1)))
                .hasMessageContaining("the limit is 65536");
    }

    @ParameterizedTest
    @ValueSource(strings = {"unknown", "known"})
    void transactionalBatchWithoutAProducerIdIsRefused(String transactionalId) {
        broker.createTopic("orders");
        TestProducer.init(broker, "known");
        ByteBuffer batch = batch(message("v")).encode();
        TestBatch.reseal(batch.putShort(ATTRIBUTES_AT, (short) 0x10));

        assertThatThrownBy(
                        () -> broker.await(broker.send("orders", 0, batch, new TransactionalId(transactionalId, true))))
                .isInstanceOf(InvalidRecordException.class)
                .hasMessageContaining("no producer id");
        assertThat(broker.values("orders")).isEmpty();
    }

    @Test
    void zstdWindowAboveWhatConsumersAllowIsRefused() {
        broker.createTopic("orders");

        broker.await(broker.send("orders", 0, zstdWithWindow(27)));
        assertThatThrownBy(() -> broker.await(broker.send("orders", 0, zstdWithWindow(28))))
                .isInstanceOf(InvalidRecordException.class)
                .hasMessageContaining("zstd");

        assertThat(broker.values("orders")).containsExactly("v");
    }

    @Test
    void storedBatchWithSuchAWindowIsStillRead() {
        try (var pool = new DecompressorPool(HeapLimits.ofThisJvm());
                Decompressor decompressor = pool.borrow()) {
            assertThat(QueuedBatches.records(zstdWithWindow(28), decompressor).next())
                    .isTrue();
        }
    }

    @Test
    void delayDoesNotGetABatchPastTheLimitOfATopicThatStoresItUncompressed() {
        broker.createTopic("orders", Map.of("compression.type", "uncompressed", "max.message.bytes", "10000"));
        String large = "x".repeat(20_000);

        for (TestBatch sent : List.of(
                batch(message(large), delayed("v", "1s")), batch(delayed(large, "1s")), batch(delayed(large, "0")))) {
            assertThatThrownBy(() -> broker.produce("orders", sent.compressed(CompressionType.GZIP)))
                    .isInstanceOf(RecordTooLargeException.class);
        }
    }

    @Test
    void batchThatAddedHeadersMakeTooLargeIsDividedAndItsRetryIsStillRecognised() {
        broker.createTopic("orders", Map.of("max.message.bytes", "10000"));
        broker.produceEach("orders", "first");
        TestBatch sent = batch(Collections.nCopies(400, delayed("v", "0"))).from(broker.newProducerId(), 0, 0);

        assertThat(broker.produce("orders", sent)).isEqualTo(1);
        broker.kill().start();

        assertThat(broker.produce("orders", sent)).isEqualTo(1);
        assertThat(broker.values("orders")).hasSize(401);
        assertThat(broker.fetch("orders", 0, 1).batches())
                .hasSizeGreaterThan(1)
                .allSatisfy(batch -> assertThat(batch.limit()).isLessThanOrEqualTo(10_000));
    }

    @Test
    void whateverIsAcceptedSurvivesReleaseACheckpointCompactionARebuildAndARestart() {
        int accepted = 0;
        for (long seed = 1; seed <= Long.getLong("boundary.seeds", 100); seed++) {
            var choices = new byte[400];
            new SplittableRandom(seed).nextBytes(choices);
            try {
                accepted += BoundaryScenario.run(choices);
            } catch (RuntimeException | AssertionError failure) {
                throw new AssertionError("Seed " + seed + ": " + failure, failure);
            }
        }
        assertThat(accepted).as("records that were accepted").isGreaterThan(100);
    }

    private static Message withHeaders(Message message, int more) {
        var headers = new ArrayList<>(message.headers());
        headers.addAll(Collections.nCopies(more, new RecordHeader("h", null)));
        return new Message(message.key(), message.value(), headers, message.timestamp());
    }

    /** Builds a zstd frame with one uncompressed block, and the given window size. */
    private static ByteBuffer zstdWithWindow(int windowLog) {
        ByteBuffer plain = batch(message("v")).encode();
        int recordBytes = plain.limit() - Batch.HEADER_BYTES;
        ByteBuffer batch = ByteBuffer.allocate(plain.limit() + 9)
                .put(plain.slice(0, Batch.HEADER_BYTES))
                .putInt(0x28b52ffd)
                .put((byte) 0)
                .put((byte) ((windowLog - 10) << 3))
                .put((byte) (recordBytes << 3 | 1))
                .putShort((short) 0)
                .put(plain.slice(Batch.HEADER_BYTES, recordBytes))
                .flip();
        return TestBatch.reseal(batch.putShort(ATTRIBUTES_AT, CompressionType.ZSTD.id));
    }
}
