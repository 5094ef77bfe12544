package io.tarry.it.differential.scenarios;

import static io.tarry.it.differential.scenarios.ScenarioSetup.NO_SUCH_PARTITION;
import static io.tarry.it.differential.scenarios.ScenarioSetup.randomBatch;
import static io.tarry.it.differential.scenarios.ScenarioSetup.topic;
import static io.tarry.it.differential.scenarios.ScenarioSetup.unknownTopic;
import static io.tarry.it.harness.Requests.atOffset;
import static io.tarry.it.harness.Requests.batch;
import static io.tarry.it.harness.Requests.batches;
import static io.tarry.it.harness.Requests.fetch;
import static io.tarry.it.harness.Requests.partitions;
import static io.tarry.it.harness.Requests.produce;
import static io.tarry.it.harness.WireBatch.recordAt;
import static org.apache.kafka.common.protocol.ApiKeys.INIT_PRODUCER_ID;
import static org.apache.kafka.common.protocol.ApiKeys.PRODUCE;

import io.tarry.it.differential.Scenario;
import io.tarry.it.differential.Script;
import io.tarry.it.harness.TestTopic;
import io.tarry.it.harness.WireBatch;
import java.time.Duration;
import java.util.List;
import org.apache.kafka.common.message.InitProducerIdRequestData;
import org.apache.kafka.common.record.internal.CompressionType;
import org.apache.kafka.common.record.internal.MemoryRecords;

final class ProduceScenarios {
    static final List<Scenario> ALL = List.of(
            Scenario.of("produce", ProduceScenarios::writes, PRODUCE),
            Scenario.of("idempotence", ProduceScenarios::idempotence, INIT_PRODUCER_ID));

    private static final int APPEND_TIME_FLAG = 0x08;
    private static final int CONTROL_FLAG = 0x20;

    private ProduceScenarios() {}

    private static void writes(Script script) {
        TestTopic a = topic(script, "a");
        if (script.version(PRODUCE) < PRODUCE.oldestVersion()) {
            script.ask("a version that is advertised but not served", produce());
            return;
        }
        TestTopic b = topic(script, "b");
        script.ask(
                "two topics of two partitions",
                produce(
                        batches(a, batch(0, randomBatch(script)), batch(1, randomBatch(script))),
                        batches(b, batch(0, randomBatch(script)), batch(1, randomBatch(script)))));
        for (CompressionType codec : CompressionType.values()) {
            script.ask(
                    "codec " + codec,
                    produce(a, 0, WireBatch.of(codec, recordAt(script.nowMs(), "v")))
                            .setAcks((short) 1));
        }
        script.ask("acks=2", produce(a, 0, WireBatch.of("v")).setAcks((short) 2));
        script.ask("no topics", produce());
        script.ask(
                "unknown places beside a known one",
                produce(
                        batches(
                                a,
                                batch(1, randomBatch(script)),
                                batch(NO_SUCH_PARTITION, randomBatch(script)),
                                batch(-1, randomBatch(script))),
                        batches(unknownTopic(script), batch(0, randomBatch(script)))));
        oddBatches(script, b);
        topicRules(script);
        script.ask(
                "what was stored", fetch(partitions(a, atOffset(0, 0), atOffset(1, 0)), partitions(b, atOffset(0, 0))));
    }

    private static void oddBatches(Script script, TestTopic topic) {
        WireBatch two = WireBatch.of(recordAt(script.nowMs(), "a"), recordAt(script.nowMs() - 1, "b"));
        script.ask("a wrong CRC", produce(topic, 0, two.withWrongCrc()));
        script.ask("too high a count", produce(topic, 0, two.withRecordCount(3)));
        script.ask("too low a count", produce(topic, 0, two.withRecordCount(1)));
        script.ask("a false last offset", produce(topic, 0, two.withLastOffsetDelta(5)));
        script.ask("a base offset", produce(topic, 0, two.withBaseOffset(5)));
        script.ask("a false largest timestamp", produce(topic, 0, two.withMaxTimestamp(-1)));
        script.ask("a length beyond the request", produce(topic, 0, two.withLength(1_000)));
        script.ask("an old format", produce(topic, 0, two.withMagic(1)));
        script.ask("a control batch", produce(topic, 0, two.withAttributes(CONTROL_FLAG)));
        script.ask("a batch that claims append time", produce(topic, 0, two.withAttributes(APPEND_TIME_FLAG)));
        script.ask("two batches", produce(topic, 0, two.followedBy(two)));
        script.ask("no batch", produce(batches(topic, batch(0, two).setRecords(MemoryRecords.EMPTY))));
        script.ask("a producer without a sequence", produce(topic, 0, two.from(1, 0, -1)));
        long tomorrowMs = script.nowMs() + Duration.ofDays(1).toMillis();
        script.ask(
                "a timestamp far ahead",
                produce(topic, 0, WireBatch.of(recordAt(script.nowMs(), "a"), recordAt(tomorrowMs, "b"))));
    }

    private static void topicRules(Script script) {
        TestTopic strict = topic(script, "strict", "cleanup.policy=compact", "max.message.bytes=500");
        script.ask("no key on a compacted topic", produce(strict, 0, WireBatch.of("a", "b")));
        script.ask("too large for its topic", produce(strict, 0, WireBatch.of("x".repeat(500))));
        TestTopic stamped = topic(script, "stamped", "message.timestamp.type=LogAppendTime");
        script.ask("append time", produce(stamped, 0, randomBatch(script)));
        script.ask("what was stamped", fetch(stamped, atOffset(0, 0)));
    }

    private static void idempotence(Script script) {
        TestTopic topic = topic(script, "a");
        long producerId = script.wire().newProducerId();
        script.ask("a new producer", new InitProducerIdRequestData().setTransactionalId(null));
        script.ask("an empty transactional id", new InitProducerIdRequestData().setTransactionalId(""));
        if (script.version(INIT_PRODUCER_ID) >= 3) {
            var again = new InitProducerIdRequestData().setTransactionalId(null).setProducerId(producerId);
            script.ask("an id without its epoch", again);
            script.ask("a producer that starts afresh", again.setProducerEpoch((short) 0));
        }
        script.ask(
                "a late start in an empty partition",
                produce(topic, 1, randomBatch(script).from(producerId, 0, 5)));
        sequenceWalk(script, topic, producerId);
        script.ask(
                "a late start in a used partition",
                produce(topic, 0, randomBatch(script).from(script.wire().newProducerId(), 0, 5)));
        script.ask("what was stored", fetch(topic, atOffset(0, 0), atOffset(1, 0)));
    }

    /** Mostly the next batch, and now and then a resend from any distance, a gap or a change of epoch. */
    private static void sequenceWalk(Script script, TestTopic topic, long producerId) {
        WireBatch pair = WireBatch.of(recordAt(script.nowMs(), "a"), recordAt(script.nowMs(), "b"));
        script.ask("the first batch", produce(topic, 0, pair.from(producerId, 1, 0)));
        int epoch = 1;
        int next = 2;
        for (int move = 0; move < 40; move++) {
            int sequence = next;
            int sentEpoch = epoch;
            switch (script.random().nextInt(16)) {
                case 0 -> sentEpoch = epoch - 1;
                case 1 -> sentEpoch = epoch + 1;
                case 2 -> sequence = next + 1;
                case 3 -> sequence = next - 1;
                case 4, 5, 6, 7 -> sequence = 2 * script.random().nextInt(next / 2);
                case 8 -> {
                    sentEpoch = ++epoch;
                    sequence = 0;
                    next = 2;
                }
                default -> next += 2;
            }
            String label = "move %d, epoch %d, sequence %d".formatted(move, sentEpoch, sequence);
            script.ask(label, produce(topic, 0, pair.from(producerId, sentEpoch, sequence)));
        }
    }
}
