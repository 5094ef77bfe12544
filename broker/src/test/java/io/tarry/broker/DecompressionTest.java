package io.tarry.broker;

import static io.tarry.store.testing.Message.delayed;
import static io.tarry.store.testing.Message.message;
import static io.tarry.store.testing.TestBatch.batch;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tarry.broker.produce.ValidationBudget;
import io.tarry.broker.testing.TestBroker;
import io.tarry.store.record.Batch;
import io.tarry.store.testing.TestBatch;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.util.Collections;
import java.util.HexFormat;
import java.util.Map;
import org.apache.kafka.common.InvalidRecordException;
import org.apache.kafka.common.record.internal.CompressionType;
import org.apache.kafka.common.utils.Utils;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Decompressing a batch takes bounded memory, whatever size the batch declares or really has. */
class DecompressionTest {
    @AutoClose
    private final TestBroker broker = new TestBroker(1, 8 << 20).start();

    @BeforeEach
    void createTopic() {
        broker.createTopic("orders", Map.of("max.message.bytes", "4000000"));
    }

    @ParameterizedTest
    @EnumSource(names = "NONE", mode = EnumSource.Mode.EXCLUDE)
    void batchThatIsTooHeavyForAnEventLoopIsStoredByAWorkerThread(CompressionType codec) {
        TestBatch heavy = batch(message("x".repeat(3 << 20))).compressed(codec);

        assertThatThrownBy(() -> broker.broker()
                        .appender()
                        .prepare(
                                broker.partition("orders", 0),
                                heavy.encode(),
                                null,
                                ValidationBudget.forEventLoop(),
                                null))
                .isInstanceOf(ValidationBudget.NeedsWorkerException.class);
        assertThat(broker.produce("orders", heavy)).isZero();
    }

    @ParameterizedTest
    @EnumSource(names = "NONE", mode = EnumSource.Mode.EXCLUDE)
    void bombIsRefusedWithoutBeingInflatedIntoMemory(CompressionType codec) {
        ByteBuffer bomb = batch(Collections.nCopies(65, message("x".repeat(1 << 20))))
                .compressed(codec)
                .encode();

        assertRefusedCheaply(bomb, "inflates to more than");
    }

    @Test
    void rawSnappyIsReadAsLibrdkafkaSendsIt() throws IOException {
        ByteBuffer plain = batch(message("a"), delayed("b", "1s")).encode();
        byte[] raw = org.xerial.snappy.Snappy.compress(
                Utils.toArray(plain, Batch.HEADER_BYTES, plain.limit() - Batch.HEADER_BYTES));

        broker.await(broker.send(
                "orders", 0, withPayload(batch(message("a"), message("b")).compressed(CompressionType.SNAPPY), raw)));
        broker.advance(ofSeconds(1));

        assertThat(broker.values("orders")).containsExactly("a", "b");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            ffffffff07 00                               | inflates to more than
            8080801e 00                                 | not valid snappy
            82534e4150505900 00000001 00000001 7fffffff | not valid snappy
            """)
    void snappyLengthThatLiesAllocatesNothing(String hex, String reason) {
        byte[] payload = HexFormat.of().parseHex(hex.replace(" ", ""));

        assertRefusedCheaply(withPayload(batch(message("a")).compressed(CompressionType.SNAPPY), payload), reason);
    }

    @ParameterizedTest
    @EnumSource(names = "NONE", mode = EnumSource.Mode.EXCLUDE)
    void streamThatIsCutShortIsRefusedAndTheNextIsRead(CompressionType codec) {
        TestBatch good = batch(message("a".repeat(100))).compressed(codec);
        ByteBuffer bytes = good.encode();

        assertRefusedCheaply(
                withPayload(good, Utils.toArray(bytes, Batch.HEADER_BYTES, (bytes.limit() - Batch.HEADER_BYTES) / 2)),
                "");
        assertThat(broker.produce("orders", good)).isZero();
    }

    private void assertRefusedCheaply(ByteBuffer batch, String reason) {
        var threads = (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();
        long allocatedBefore = threads.getCurrentThreadAllocatedBytes();

        var answer = broker.send("orders", 0, batch);

        assertThat(threads.getCurrentThreadAllocatedBytes() - allocatedBefore).isLessThan(16 << 20);
        assertThatThrownBy(() -> broker.await(answer))
                .isInstanceOf(InvalidRecordException.class)
                .hasMessageContaining(reason);
        assertThat(broker.values("orders")).isEmpty();
    }

    private static ByteBuffer withPayload(TestBatch header, byte[] payload) {
        ByteBuffer bytes = ByteBuffer.allocate(Batch.HEADER_BYTES + payload.length);
        return TestBatch.reseal(bytes.put(header.encode().limit(Batch.HEADER_BYTES))
                .put(payload)
                .flip());
    }
}
