package io.tarry.it;

import static io.tarry.it.harness.Clients.numbered;
import static io.tarry.it.harness.Clients.uniqueName;
import static io.tarry.it.harness.Requests.atOffset;
import static io.tarry.it.harness.Requests.fetch;
import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.it.harness.ChildProcess;
import io.tarry.it.harness.Clients;
import io.tarry.it.harness.FetchResponses;
import io.tarry.it.harness.Kcat;
import io.tarry.it.harness.RunningBroker;
import io.tarry.it.harness.Tarry;
import io.tarry.it.harness.TestTopic;
import io.tarry.it.harness.Wire;
import java.util.List;
import org.apache.kafka.common.record.internal.CompressionType;
import org.apache.kafka.common.record.internal.RecordBatch;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class KcatIT {
    private final RunningBroker tarry = Tarry.shared();

    @AutoClose
    private final Clients clients = new Clients(tarry);

    @AutoClose
    private final Kcat kcat = new Kcat(tarry);

    @Test
    void theReadmesFirstExampleShowsNowBeforeLater() {
        String orders = uniqueName("orders");
        long startMs = System.currentTimeMillis();

        kcat.produce(orders, "-H x-delay=3s", List.of("later"));
        kcat.produce(orders, "", List.of("now"));
        List<String> seen = kcat.start("-C -q -c 2 -t " + orders).awaitSuccess();

        assertThat(seen).containsExactly("now", "later");
        assertThat(System.currentTimeMillis()).isGreaterThanOrEqualTo(startMs + 3_000);
    }

    @ParameterizedTest
    @EnumSource
    void aBatchIsStoredInTheCodecItWasSentIn(CompressionType codec) {
        TestTopic topic = clients.newTopic(1);
        List<String> lines = numbered("compressible ".repeat(20), 200);

        kcat.produce(topic.name(), "-z " + codec.name, lines);

        assertThat(kcat.consume(topic.name(), "")).isEqualTo(lines);
        try (var wire = new Wire(tarry)) {
            assertThat(FetchResponses.batches(wire.fetch(fetch(topic, atOffset(0, 0)))))
                    .extracting(RecordBatch::compressionType)
                    .containsOnly(codec);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"acks=0", "acks=1", "acks=all", "enable.idempotence=true"})
    void recordsArriveInOrderWhateverTheAcknowledgement(String setting) {
        TestTopic topic = clients.newTopic(1);
        List<String> lines = numbered("line ", 500);

        kcat.produce(topic.name(), "-X batch.num.messages=20 -X " + setting, lines);

        assertThat(kcat.start("-C -q -c 500 -t " + topic.name()).awaitSuccess()).isEqualTo(lines);
    }

    @Test
    void keysHeadersAndOffsetsComeBack() {
        TestTopic topic = clients.newTopic(1);

        kcat.produce(topic.name(), "-K : -H colour=red -H colour=blue", List.of("a:apple", "b:berry"));

        assertThat(kcat.consume(topic.name(), "-f %o/%k/%s/%h\\n"))
                .containsExactly("0/a/apple/colour=red,colour=blue", "1/b/berry/colour=red,colour=blue");
    }

    @Test
    void everyHeldRecordOfABatchReportsANegativeOffset() {
        TestTopic topic = clients.newTopic(1);

        ChildProcess producer = kcat.produce(topic.name(), "-vvv -H x-delay=1h", numbered("held ", 5));

        assertThat(producer.stderr())
                .filteredOn(line -> line.contains("Message delivered"))
                .hasSize(5)
                .allSatisfy(line -> assertThat(line).contains("(offset -"));
    }

    @ParameterizedTest
    @EnumSource
    void aHeldBatchIsReleasedInOrderFromEveryCodec(CompressionType codec) {
        TestTopic topic = clients.newTopic(1);
        List<String> lines = numbered("compressible ".repeat(20), 200);

        kcat.produce(topic.name(), "-H x-delay=100ms -z " + codec.name, lines);

        assertThat(kcat.start("-C -q -c 200 -X check.crcs=true -t " + topic.name())
                        .awaitSuccess())
                .isEqualTo(lines);
    }

    @Test
    void aDelayThatDoesNotParseFailsTheProducer() {
        TestTopic topic = clients.newTopic(1);

        ChildProcess producer =
                kcat.start("-P -H x-delay=soon -t " + topic.name()).input("never\n");

        assertThat(producer.awaitExit()).isNotZero();
        assertThat(producer.stderr()).anyMatch(line -> line.contains("failed to validate record"));
        assertThat(clients.recordCount(topic)).isZero();
    }
}
