package io.tarry.broker;

import static io.tarry.store.testing.Message.message;
import static io.tarry.store.testing.TestBatch.batch;
import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.broker.produce.RecordsRefusedException;
import io.tarry.broker.testing.TestBroker;
import io.tarry.store.record.Batch;
import io.tarry.store.testing.ManualClock;
import io.tarry.store.testing.Message;
import io.tarry.store.testing.Received;
import io.tarry.store.testing.TestBatch;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.Random;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.Tuple;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.compress.Compression;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.record.TimestampType;
import org.apache.kafka.common.record.internal.CompressionType;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.record.internal.RecordBatch;
import org.apache.kafka.common.utils.Time;
import org.apache.kafka.common.utils.Utils;
import org.apache.kafka.common.utils.internals.BufferSupplier;
import org.apache.kafka.common.utils.internals.PrimitiveRef;
import org.apache.kafka.storage.internals.log.AppendOrigin;
import org.apache.kafka.storage.internals.log.LogValidator;
import org.apache.kafka.storage.internals.log.RecordValidationException;

/** Compares Tarry with Kafka's own validator, on which batches are stored and in what form. */
class BatchValidationTest {
    private static final long NOW_MS = ManualClock.START_MS;
    private static final long TOLERANCE_MS = 1_000;

    private record Rules(boolean compacted, TimestampType timestampType, String compression) {
        Map<String, String> settings() {
            return Map.of(
                    "cleanup.policy",
                    compacted ? "compact" : "delete",
                    "message.timestamp.type",
                    timestampType.name,
                    "message.timestamp.before.max.ms",
                    "" + TOLERANCE_MS,
                    "message.timestamp.after.max.ms",
                    "" + TOLERANCE_MS,
                    "compression.type",
                    compression);
        }

        CompressionType codecFor(CompressionType sent) {
            return compression.equals("producer")
                    ? sent
                    : CompressionType.forName(compression.replace("uncompressed", "none"));
        }
    }

    private record Stored(CompressionType codec, long maxTimestamp, List<Received> records) {
        Stored(ByteBuffer batch) {
            this(Batch.codec(batch, 0), Batch.maxTimestamp(batch, 0), Received.decode(batch));
        }
    }

    private record Refused(Errors error, List<Integer> culprits) {}

    @Property(tries = 300, seed = "1")
    void wellFormedBatchIsStoredOrRefusedAsKafkaWould(
            @ForAll("batches") TestBatch batch, @ForAll("rules") Rules rules) {
        assertThat(tarry(batch.encode(), rules)).isEqualTo(kafka(batch.encode(), rules));
    }

    @Property(tries = 500, seed = "1")
    void mangledRecordsAreStoredOnlyIfKafkaWouldStoreTheSame(
            @ForAll("batches") TestBatch batch, @ForAll Random random) {
        var rules = new Rules(false, TimestampType.LOG_APPEND_TIME, "producer");
        ByteBuffer bytes = batch.compressed(CompressionType.NONE).encode();
        bytes.put(random.nextInt(Batch.HEADER_BYTES, bytes.limit()), (byte)
                (random.nextBoolean() ? random.nextInt(8) : random.nextInt()));
        byte[] mangled = Utils.toArray(TestBatch.reseal(bytes));

        Object outcome = tarry(ByteBuffer.wrap(mangled.clone()), rules);

        if (outcome instanceof Refused refused) {
            assertThat(refused.error()).isEqualTo(Errors.INVALID_RECORD);
        } else {
            // Kafka leaves misnumbered records of an uncompressed batch as they are, and Tarry renumbers them.
            assertThat(outcome)
                    .usingRecursiveComparison()
                    .ignoringFields("records.offset")
                    .isEqualTo(kafka(ByteBuffer.wrap(mangled), rules));
        }
    }

    @Example
    void wrongLargestTimestampIsCorrectedAsInKafka() {
        var rules = new Rules(false, TimestampType.CREATE_TIME, "producer");
        ByteBuffer bytes =
                batch(message("a").withTimestamp(NOW_MS + 5), message("b")).encode();
        Batch.stamp(bytes, TimestampType.CREATE_TIME, RecordBatch.NO_TIMESTAMP);

        assertThat(tarry(ByteBuffer.wrap(Utils.toArray(bytes)), rules))
                .isInstanceOf(Stored.class)
                .isEqualTo(kafka(bytes, rules));
    }

    @Provide
    Arbitrary<TestBatch> batches() {
        Arbitrary<String> text = Arbitraries.strings().alpha().ofMaxLength(5).injectNull(0.1);
        Arbitrary<Long> skewMs = Arbitraries.frequencyOf(
                Tuple.of(8, Arbitraries.longs().between(-TOLERANCE_MS, TOLERANCE_MS)),
                Tuple.of(1, Arbitraries.of(-TOLERANCE_MS - 1, TOLERANCE_MS + 1, RecordBatch.NO_TIMESTAMP - NOW_MS)));
        Arbitrary<Message> messages = Combinators.combine(text, text, text, skewMs)
                .as((key, value, header, skew) ->
                        message(value).withKey(key).withHeader("h", header).withTimestamp(NOW_MS + skew));
        return Combinators.combine(messages.list().ofMinSize(1).ofMaxSize(4), Arbitraries.of(CompressionType.class))
                .as((list, codec) -> batch(list).compressed(codec));
    }

    @Provide
    Arbitrary<Rules> rules() {
        return Combinators.combine(
                        Arbitraries.of(true, false),
                        Arbitraries.of(TimestampType.CREATE_TIME, TimestampType.LOG_APPEND_TIME),
                        Arbitraries.of("producer", "uncompressed", "gzip", "zstd"))
                .as(Rules::new);
    }

    private static Object tarry(ByteBuffer batch, Rules rules) {
        try (TestBroker broker = new TestBroker(1, 16 * 1024).start()) {
            broker.createTopic("orders", rules.settings());
            broker.await(broker.send("orders", 0, batch));
            return new Stored(broker.fetch("orders", 0, 0).batches().get(0));
        } catch (RecordsRefusedException e) {
            return new Refused(
                    e.error(),
                    e.recordErrors().stream()
                            .map(RecordsRefusedException.RecordError::index)
                            .toList());
        } catch (ApiException e) {
            return new Refused(Errors.forException(e), List.of());
        }
    }

    private static Object kafka(ByteBuffer batch, Rules rules) {
        CompressionType sent = Batch.codec(batch, 0);
        var validator = new LogValidator(
                MemoryRecords.readableRecords(batch),
                new TopicPartition("orders", 0),
                stub(Time.class, NOW_MS),
                sent,
                Compression.of(rules.codecFor(sent)).build(),
                rules.compacted(),
                RecordBatch.MAGIC_VALUE_V2,
                rules.timestampType(),
                TOLERANCE_MS,
                TOLERANCE_MS,
                0,
                AppendOrigin.CLIENT);
        try {
            return new Stored(validator
                    .validateMessagesAndAssignOffsets(
                            PrimitiveRef.ofLong(0),
                            stub(LogValidator.MetricsRecorder.class, NOW_MS),
                            BufferSupplier.NO_CACHING)
                    .validatedRecords()
                    .buffer());
        } catch (RecordValidationException e) {
            return new Refused(
                    Errors.forException(e.invalidException()),
                    e.recordErrors().stream().map(error -> error.batchIndex).toList());
        }
    }

    /** Creates a stub that returns the same value from every method. */
    private static <T> T stub(Class<T> type, Object answer) {
        return type.cast(java.lang.reflect.Proxy.newProxyInstance(
                type.getClassLoader(), new Class<?>[] {type}, (self, method, arguments) -> answer));
    }
}
