package io.tarry.broker.testing;

import static io.tarry.store.testing.SimulatedMachine.DATA;
import static java.time.Duration.ofDays;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.broker.config.ConfigurableResources;
import io.tarry.broker.config.Setting;
import io.tarry.broker.txn.TransactionalId;
import io.tarry.store.record.RecordCursor;
import io.tarry.store.testing.Message;
import io.tarry.store.testing.Received;
import io.tarry.store.testing.TestBatch;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.errors.UnknownServerException;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.internals.RecordHeader;
import org.apache.kafka.common.record.internal.CompressionType;

/**
 * Sends a broker settings and batches that are made of boundary values, and checks that whatever it accepts survives
 * release, a checkpoint, compaction, a rebuild and a restart. Each byte of the input makes one choice, so that a fuzzer
 * can steer it.
 */
public final class BoundaryScenario {
    private static final int ATTRIBUTES_AT = 21;
    private static final int BASE_TIMESTAMP_AT = 27;
    private static final int PRODUCER_ID_AT = 43;
    private static final int MAX_ACTIONS = 24;
    private static final List<Long> NUMBERS = List.of(
            0L,
            1L,
            -1L,
            2L,
            61L,
            1000L,
            1L << 20,
            (long) Integer.MAX_VALUE,
            1L << 31,
            1L << 32,
            Long.MAX_VALUE,
            Long.MAX_VALUE - 1,
            Long.MIN_VALUE);
    private static final List<String> WORDS = List.of(
            "",
            "true",
            "FALSE",
            "0.5",
            "NaN",
            "1e3",
            "compact",
            "compact,delete",
            "gzip",
            "zstd",
            "uncompressed",
            "LogAppendTime",
            "\u0665",
            "\ufffd");
    private static final List<String> PADDINGS = List.of("", "", " ", "\0", "\u001f", "\u00a0", "\u2003", "\n", "+");
    private static final List<String> DELAYS =
            List.of("0", "-1", "1", "1ns", "2147483648", "4294967297", "3653d", "3654d", "9223372036854775807");
    private static final List<Integer> HEADER_COUNTS =
            List.of(0, 0, 0, 1, 61, 62, 63, 8190, RecordCursor.MAX_HEADERS - 2, RecordCursor.MAX_HEADERS);
    private static final List<Integer> VALUE_SIZES = List.of(0, 1, 63, 64, 8191, 8192, 70_000);

    private final ByteBuffer choices;
    private final TestBroker broker = new TestBroker(1, 1 << 20);
    private final Set<String> acceptedKeys = new HashSet<>();
    private final Set<Long> usedProducerIds = new HashSet<>();
    private int keys;

    private BoundaryScenario(byte[] input) {
        choices = ByteBuffer.wrap(input);
    }

    /** Returns how many records the broker accepted, all of which it has kept. */
    public static int run(byte[] input) {
        var scenario = new BoundaryScenario(input);
        scenario.play();
        return scenario.acceptedKeys.size();
    }

    private void play() {
        try (broker) {
            broker.start()
                    .createTopic(
                            "kept",
                            Map.of(
                                    "cleanup.policy",
                                    "compact",
                                    "retention.ms",
                                    "-1",
                                    "retention.bytes",
                                    "-1",
                                    "max.compaction.lag.ms",
                                    "1"));
            broker.createTopic("unchecked");
            for (int actions = 0; actions < MAX_ACTIONS && choices.hasRemaining(); actions++) {
                try {
                    act();
                } catch (ApiException refused) {
                    assertThat(refused).isNotInstanceOf(UnknownServerException.class);
                }
            }
            broker.kill().start().advance(ofDays(3654));
            checkRecords("release");
            broker.runFor(ofSeconds(45));
            checkRecords("a checkpoint and compaction");
            broker.stop();
            broker.disk().wipe(DATA.resolve("checkpoint"));
            broker.start();
            checkRecords("a rebuild");
            broker.restart();
            checkRecords("a restart");
        }
    }

    private void act() {
        switch (choose(6)) {
            case 0 -> alter(1, "kept", /* mayTakeRecords= */ false);
            case 1 -> alter(1, "unchecked", /* mayTakeRecords= */ true);
            case 2 -> alter(0, "", /* mayTakeRecords= */ true);
            default -> produce(oneOf(List.of("kept", "kept", "unchecked")));
        }
    }

    private void alter(int configurable, String resource, boolean mayTakeRecords) {
        ConfigurableResources settings = broker.broker().configurables().get(configurable);
        String name = oneOf(settings.definition().names().stream()
                .filter(each -> !each.contains("paused"))
                .filter(each -> mayTakeRecords || !(each.contains("retention") || each.contains("max.per.second")))
                .sorted()
                .toList());
        String value = oneOf(PADDINGS) + (choose(2) == 0 ? oneOf(NUMBERS) : oneOf(WORDS)) + oneOf(PADDINGS);
        broker.await(settings.alter(
                resource,
                before -> {
                    var after = new HashMap<>(before);
                    after.put(name, value);
                    return after;
                },
                /* validateOnly= */ false));
        assertThat(settings.describe(resource)).allSatisfy(Setting::value);
    }

    private void produce(String topic) {
        List<Message> messages =
                Stream.generate(this::message).limit(1 + choose(3)).toList();
        TestBatch sent = TestBatch.batch(messages).compressed(oneOf(List.of(CompressionType.values())));
        ByteBuffer batch = sent.encode();
        long producerId = choose(2) == 0 ? -1 : oneOf(NUMBERS);
        // A second batch with the same producer id could be mistaken for a retry.
        if (usedProducerIds.add(producerId)) {
            batch.putLong(PRODUCER_ID_AT, producerId)
                    .putShort(PRODUCER_ID_AT + 8, oneOf(NUMBERS).shortValue())
                    .putInt(PRODUCER_ID_AT + 10, oneOf(NUMBERS).intValue());
        }
        if (choose(4) == 0) {
            batch.putShort(ATTRIBUTES_AT, (short) (batch.getShort(ATTRIBUTES_AT) | 8 << choose(13)));
        }
        if (choose(4) == 0) {
            batch.putLong(BASE_TIMESTAMP_AT, oneOf(NUMBERS));
        }
        TransactionalId transactor =
                choose(2) == 0 ? null : new TransactionalId(oneOf(List.of("", "unknown")), choose(2) == 0);

        broker.await(broker.send(topic, 0, TestBatch.reseal(batch), transactor));

        if (topic.equals("kept")) {
            messages.forEach(message -> acceptedKeys.add(message.key()));
        }
    }

    private Message message() {
        var headers = new ArrayList<Header>(Collections.nCopies(oneOf(HEADER_COUNTS), new RecordHeader("", null)));
        int number = keys++;
        // Some keys repeat, so that compaction has batches to rewrite.
        String key = choose(3) == 0 ? "repeated" : "key-" + number;
        var message = new Message(
                key, "v".repeat(oneOf(VALUE_SIZES)), headers, oneOf(List.of(0L, broker.nowMs(), Long.MAX_VALUE)));
        if (choose(3) > 0) {
            message = message.withHeader("x-delay", oneOf(DELAYS));
            message = choose(2) == 0
                    ? message
                    : message.withHeader(
                            "x-delay-id", (number + "-").repeat(256).substring(0, oneOf(List.of(4, 256))));
        }
        return message;
    }

    /** The records are read by Kafka's own code, as a consumer reads them. */
    private void checkRecords(String after) {
        List<String> found = broker.records("kept").stream().map(Received::key).toList();
        assertThat(Set.copyOf(found)).as("the keys after %s", after).isEqualTo(acceptedKeys);
        assertThat(found).filteredOn(key -> !key.equals("repeated")).doesNotHaveDuplicates();
        assertThat(broker.node().storeMetrics().unindexedBatches().sum()).isZero();
        var unused = broker.records("unchecked");
    }

    private int choose(int among) {
        return choices.hasRemaining() ? Byte.toUnsignedInt(choices.get()) % among : 0;
    }

    private <T> T oneOf(List<T> values) {
        return values.get(choose(values.size()));
    }
}
