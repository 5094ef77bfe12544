package io.tarry.it;

import static io.tarry.it.harness.Clients.get;
import static io.tarry.it.harness.Clients.numbered;
import static io.tarry.it.harness.Clients.record;
import static io.tarry.it.harness.Clients.take;
import static io.tarry.it.harness.Clients.uniqueName;
import static io.tarry.it.harness.Clients.values;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.tarry.it.harness.Clients;
import io.tarry.it.harness.Headers;
import io.tarry.it.harness.Tarry;
import io.tarry.it.harness.TestTopic;
import java.util.Arrays;
import java.util.List;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.record.internal.CompressionType;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class JavaClientIT {
    @AutoClose
    private final Clients clients = new Clients(Tarry.shared());

    static Stream<Arguments> codecsAndAcks() {
        return Arrays.stream(CompressionType.values())
                .flatMap(codec -> Stream.of("0", "1", "all").map(acks -> arguments(codec.name, acks)));
    }

    @ParameterizedTest(name = "{0}, acks={1}")
    @MethodSource("codecsAndAcks")
    void recordsComeBackInOrderAtOffsetsFromZero(String codec, String acks) {
        TestTopic topic = clients.newTopic(1);
        List<String> sent = numbered("record ", 500);
        var producer = clients.producer("compression.type=" + codec, "acks=" + acks, "batch.size=1024");

        sent.stream().map(value -> producer.send(record(topic, value))).toList().forEach(Clients::get);

        var received = take(clients.reader(topic), sent.size());
        assertThat(values(received)).isEqualTo(sent);
        assertThat(received)
                .extracting(ConsumerRecord::offset)
                .isEqualTo(LongStream.range(0, sent.size()).boxed().toList());
    }

    @Test
    void aRecordKeepsItsPartitionKeyTimestampAndHeaders() {
        TestTopic topic = clients.newTopic(3);
        long timestampMs = System.currentTimeMillis() - 1_000;
        var tombstone = new ProducerRecord<String, String>(
                topic.name(), 2, timestampMs, "key", null, Headers.parse("a=1", "empty=", "null", "a=2"));

        get(clients.producer().send(tombstone));

        assertThat(clients.readAll(topic)).singleElement().satisfies(received -> {
            assertThat(received.partition()).isEqualTo(2);
            assertThat(received.key()).isEqualTo("key");
            assertThat(received.value()).isNull();
            assertThat(received.timestamp()).isEqualTo(timestampMs);
            assertThat(received.headers()).isEqualTo(tombstone.headers());
        });
    }

    @Test
    void producingToAnUnknownTopicCreatesIt() {
        String name = uniqueName("new");

        RecordMetadata stored = get(clients.producer().send(new ProducerRecord<>(name, "first")));

        assertThat(stored.offset()).isZero();
        assertThat(get(clients.admin().listTopics().names())).contains(name);
    }
}
