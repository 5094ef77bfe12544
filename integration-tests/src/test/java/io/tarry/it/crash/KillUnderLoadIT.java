package io.tarry.it.crash;

import static io.tarry.it.harness.Clients.longHeader;
import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.it.harness.Clients;
import io.tarry.it.harness.Tarry;
import io.tarry.it.harness.Tarry.Stop;
import io.tarry.it.harness.TestTimeout;
import io.tarry.it.harness.TestTopic;
import io.tarry.it.harness.Wire;
import io.tarry.it.harness.WireBatch;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.record.internal.CompressionType;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class KillUnderLoadIT {
    private static final int KILLS = 5;
    private static final int RECORDS_BETWEEN_KILLS = 8_000;

    @AutoClose
    private final Tarry tarry =
            new Tarry().withSetting("log.segment.bytes=" + (1 << 20)).start();

    @AutoClose
    private final Clients clients = new Clients(tarry);

    private final TestTopic topic = clients.newTopic(3);
    /** This consumer reads throughout the test, and fails if the log is ever truncated below what it has read. */
    private final Consumer<String, String> follower = clients.reader(topic, "auto.offset.reset=none");

    private final List<ConsumerRecord<String, String>> followed = new ArrayList<>();

    @Test
    void everyAcknowledgedRecordIsDeliveredOnceInOrderAndNeverEarly() {
        follower.seekToBeginning(topic.partitions());
        List<Load> loads = Stream.of(CompressionType.NONE, CompressionType.LZ4)
                .map(codec -> new Load(clients, topic, codec))
                .toList();

        for (int kill = 0; kill < KILLS; kill++) {
            for (Load load : loads) {
                int target = load.acknowledgedCount() + RECORDS_BETWEEN_KILLS / loads.size();
                followUntil("more acknowledgements", () -> load.acknowledgedCount() >= target);
            }
            tarry.restartAfter(Stop.SIGKILL);
        }
        List<String> acknowledged =
                loads.stream().flatMap(load -> load.finish().stream()).toList();
        followUntil("every acknowledged record", () -> followed.size() >= acknowledged.size());
        awaitAnyLateCopies();

        var stored = clients.readAll(topic).stream()
                .filter(record -> record.key() != null)
                .toList();
        assertEachOnce(acknowledged, stored);
        assertDenseAndInOrder(stored);
        assertSameOffsets(followed, stored);
    }

    private void followUntil(String what, BooleanSupplier done) {
        long deadlineNs = System.nanoTime() + TestTimeout.LIMIT.toNanos();
        while (!done.getAsBoolean()) {
            assertThat(deadlineNs - System.nanoTime())
                    .as("time left to wait for %s", what)
                    .isPositive();
            var records = follower.poll(Duration.ofMillis(20));
            long seenAtMs = System.currentTimeMillis();
            for (var record : records) {
                if (record.key() != null && Load.isDelayed(numberOf(record))) {
                    long dueMs = longHeader(record, "x-delayed-until");
                    assertThat(dueMs).isGreaterThanOrEqualTo(longHeader(record, "x-delayed-timestamp") + Load.DELAY_MS);
                    assertThat(record.timestamp()).isBetween(dueMs, seenAtMs);
                }
                followed.add(record);
            }
        }
    }

    /**
     * A duplicate of an earlier timer would fall due before a timer that is sent now. So send one to each partition,
     * and wait for it.
     */
    private void awaitAnyLateCopies() {
        try (var wire = new Wire(tarry)) {
            WireBatch marker = WireBatch.of(WireBatch.record("end", "x-delay=" + Load.DELAY_MS));
            topic.partitions().forEach(partition -> wire.produce(topic, partition.partition(), marker));
        }
        followUntil(
                "the end markers",
                () -> followed.stream().filter(record -> record.key() == null).count() == topic.partitionCount());
        followed.removeIf(record -> record.key() == null);
    }

    private static void assertEachOnce(List<String> acknowledged, List<ConsumerRecord<String, String>> stored) {
        Map<String, Long> copies = stored.stream().collect(groupingBy(ConsumerRecord::key, counting()));
        assertThat(acknowledged.stream().filter(key -> !copies.containsKey(key)).limit(10))
                .as("lost")
                .isEmpty();
        assertThat(acknowledged.stream().filter(key -> copies.get(key) > 1).limit(10))
                .as("repeated")
                .isEmpty();
        assertThat(stored.size()).as("records stored").isEqualTo(acknowledged.size());
    }

    /** All delays are equal, so a producer's delayed records stay in order among themselves, as do its plain ones. */
    private static void assertDenseAndInOrder(List<ConsumerRecord<String, String>> stored) {
        record Lane(int partition, String producer, boolean delayed) {}
        var counts = new HashMap<Integer, Long>();
        var lastNumbers = new HashMap<Lane, Integer>();
        for (var record : stored) {
            int number = numberOf(record);
            var lane = new Lane(record.partition(), record.key().split(" ", 2)[0], Load.isDelayed(number));
            assertThat(record.offset()).isEqualTo(counts.merge(record.partition(), 1L, Long::sum) - 1);
            assertThat(record.value()).isEqualTo(Load.valueOf(number));
            assertThat(number).as("order of %s", lane).isGreaterThan(lastNumbers.getOrDefault(lane, -1));
            lastNumbers.put(lane, number);
        }
    }

    private static void assertSameOffsets(
            List<ConsumerRecord<String, String>> followed, List<ConsumerRecord<String, String>> stored) {
        Map<String, Long> offsets = stored.stream().collect(toMap(ConsumerRecord::key, ConsumerRecord::offset));
        assertThat(followed.stream()
                        .filter(record -> record.offset() != offsets.get(record.key()))
                        .limit(10))
                .as("moved after a consumer saw them")
                .isEmpty();
    }

    private static int numberOf(ConsumerRecord<String, String> record) {
        return Integer.parseInt(record.key().split(" ", 2)[1]);
    }
}
