package io.tarry.broker.clean;

import static io.tarry.store.testing.Message.delayed;
import static io.tarry.store.testing.Message.message;
import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.broker.testing.TestProducer;
import io.tarry.broker.topic.PartitionAdmin;
import io.tarry.store.log.format.QueueId;
import io.tarry.store.queue.ConsumeQueue;
import io.tarry.store.record.Batch;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.Test;

class TransactionCleaningTest extends CleaningFixture {
    private static final Duration MARKER_RETENTION = Duration.ofMinutes(2);

    private void startCompacted() {
        broker.start()
                .createTopic(
                        "t",
                        Map.of(
                                "cleanup.policy", "compact",
                                "segment.ms", "1",
                                "min.cleanable.dirty.ratio", "0",
                                "delete.retention.ms", "" + MARKER_RETENTION.toMillis()));
    }

    private TestProducer put(TestProducer producer, String key, String value) {
        return producer.write("t", 0, message(value).withKey(key));
    }

    private long markerCount() {
        return broker.fetch("t", 0, 0).batches().stream()
                .filter(batch -> Batch.isControl(batch, 0))
                .count();
    }

    private long abortCount() {
        QueueId id = broker.partition("t", 0).id().aborts();
        ConsumeQueue queue = broker.broker().store().queues().find(id.topic(), id.partition());
        return queue == null ? 0 : queue.slotCount();
    }

    @Test
    void abortedRecordGoesAndSupersedesNothing() {
        startCompacted();
        TestProducer producer = TestProducer.init(broker, "p");
        put(producer, "a", "old").commit();
        put(put(producer, "a", "kept"), "b", "kept too").commit();
        put(put(producer, "a", "regretted"), "b", null).abort();
        broker.runFor(CHECK);

        assertThat(contents("t")).containsExactly("2:a=kept", "3:b=kept too");
        assertThat(isOnDisk("regretted")).isFalse();
    }

    @Test
    void compactionStopsAtAnOpenTransaction() {
        startCompacted();
        put("t", "a", "first");
        put("t", "a", "second");
        TestProducer producer = put(TestProducer.init(broker, "p"), "a", "open");
        put("t", "b", "old");
        put("t", "b", "new");
        broker.runFor(CHECK);
        assertThat(broker.values("t")).containsExactly("second", "open", "old", "new");

        producer.abort();
        broker.runFor(CHECK);
        assertThat(broker.values("t")).containsExactly("second", "new");
    }

    @Test
    void markersAndAbortedRangesGoInTheEndAndNeverHideTheirProducersLaterRecords() {
        startCompacted();
        TestProducer producer = TestProducer.init(broker, "p");
        for (int i = 0; i < 20; i++) {
            put(producer, "k", "aborted").abort();
            put(producer, "k" + i % 2, "v" + i).commit();
        }
        broker.runFor(CHECK);
        assertThat(markerCount()).isEqualTo(40);
        assertThat(broker.committedValues("t", 0)).containsExactly("v18", "v19");

        broker.runFor(MARKER_RETENTION.plus(CHECK));
        assertThat(markerCount())
                .as("the last, by which a consumer reaches the end")
                .isOne();
        assertThat(abortCount()).isZero();
        assertThat(broker.committedValues("t", 0)).containsExactly("v18", "v19");

        long rewrites = broker.broker().store().log().packed().rewrites();
        broker.runFor(CHECK.multipliedBy(3));
        assertThat(broker.broker().store().log().packed().rewrites()).isEqualTo(rewrites);
    }

    @Test
    void retentionLeavesAnOpenTransactionWhole() {
        broker.start().createTopic("t", Map.of("retention.ms", "1000"));
        broker.produceEach("t", "expires");
        TestProducer producer = TestProducer.init(broker, "p").write("t", "a");
        broker.runFor(CHECK.multipliedBy(2));

        producer.write("t", "b").commit();
        assertThat(broker.committedValues("t", 0)).containsExactly("a", "b");
    }

    @Test
    void restOfAnAbortedTransactionStaysHiddenWhenItsStartIsDeleted() {
        broker.start().createTopic("t");
        TestProducer producer = TestProducer.init(broker, "p").write("t", "a", "b");
        deleteBefore("t", 1);
        assertThat(broker.partition("t", 0).stableOffset()).isOne();

        producer.abort();
        broker.produceEach("t", "plain");
        assertThat(broker.committedValues("t", 0)).containsExactly("plain");
    }

    @Test
    void abortsGrowNoSnapshotAndSurviveCleaningAndTheLossOfCaches() {
        broker.start().createTopic("t", Map.of("retention.ms", "-1"));
        TestProducer producer =
                TestProducer.init(broker, "p").write("t", "aborted").abort();
        broker.restart();
        long snapshotBytes = usedBytes("config");
        for (int i = 0; i < 2000; i++) {
            producer.write("t", "aborted").abort();
        }
        producer.write("t", "committed").commit();
        broker.runFor(REWRITE_DELAY);
        restartWithoutCaches();

        assertThat(files("commitlog", ".plain")).isNotEmpty();
        assertThat(usedBytes("config")).isEqualTo(snapshotBytes);
        assertThat(broker.committedValues("t", 0)).containsExactly("committed");

        deleteBefore("t", PartitionAdmin.END);
        broker.runFor(REWRITE_DELAY);
        assertThat(abortCount()).isZero();
    }

    @Test
    void stagedRecordsAreKeptExactlyWhileTheirTransactionIsOpen() {
        broker.start().createTopic("t");
        broker.createTopic("garbage");
        TestProducer commits = TestProducer.init(broker, "commits").write("t", 0, delayed("wanted", "1s"));
        TestProducer.init(broker, "aborts")
                .write("t", 0, delayed("unwanted", "1s"))
                .abort();
        fill("garbage", 400);
        broker.deleteTopic("garbage");
        broker.runFor(REWRITE_DELAY);
        assertThat(isOnDisk("unwanted")).isFalse();

        restartWithoutCaches();
        commits.commit();
        assertThat(broker.committedValues("t", 0)).containsExactly("wanted");
    }
}
