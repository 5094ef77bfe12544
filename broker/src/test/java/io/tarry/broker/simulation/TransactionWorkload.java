package io.tarry.broker.simulation;

import io.tarry.broker.topic.Topic;
import io.tarry.broker.topic.TopicCreation;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.common.TopicPartition;

/**
 * Runs transactions with immediate and delayed records, on separate topics. Markers and aborted records leave gaps in
 * the offsets there, so a {@link TransactionModel} checks those topics instead of the {@link Model}.
 */
final class TransactionWorkload implements Part {
    static final String TOPIC_PREFIX = "txn-";
    static final String COMPACTED = TOPIC_PREFIX + "compacted";
    static final String FLUSHED = TOPIC_PREFIX + "flushed";
    private static final String PLAIN = TOPIC_PREFIX + "plain";

    private final Simulation simulation;
    private final TransactionModel model;
    private final List<SimulatedTransactionalProducer> producers;
    private final List<TopicCreation> topics = new ArrayList<>();
    private boolean finished;

    TransactionWorkload(Simulation simulation) {
        this.simulation = simulation;
        model = new TransactionModel(simulation);
        producers = Stream.of("p", "q")
                .map(id -> new SimulatedTransactionalProducer(simulation, model, id))
                .toList();
        topics.add(new TopicCreation(PLAIN, 2, 1, Map.of(), Map.of("retention.ms", "-1")));
        topics.add(new TopicCreation(
                COMPACTED,
                1,
                1,
                Map.of(),
                Map.of(
                        "cleanup.policy", "compact",
                        "segment.ms", "1000",
                        "min.cleanable.dirty.ratio", "0",
                        "delete.retention.ms", simulation.oneOf(List.of("0", "5000")))));
        if (simulation.oneIn(3)) {
            topics.add(new TopicCreation(FLUSHED, 1, 1, Map.of(), Map.of("retention.ms", "-1", "flush.messages", "1")));
        }
    }

    @Override
    public void offer(Actions actions) {
        actions.sometimes(25, this::work);
        actions.sometimes(2, () -> simulation.oneOf(producers).sendSomethingStale());
        actions.sometimes(3, () -> model.check(Long.MIN_VALUE));
    }

    /** Sends several requests in one action. Otherwise few transactions would end between two outages. */
    private void work() {
        for (TopicCreation topic : topics) {
            if (simulation.broker.broker().topics().named(topic.name()) == null) {
                var unused = simulation.broker.broker().topicAdmin().create(topic, /* validateOnly= */ false);
                return;
            }
        }
        List<TopicPartition> partitions = topics.stream()
                .flatMap(topic -> IntStream.range(0, topic.partitionCount())
                        .mapToObj(index -> new TopicPartition(topic.name(), index)))
                .toList();
        for (long left = simulation.anyMagnitudeUpTo(8); left > 0; left--) {
            simulation.oneOf(producers).goOn(partitions);
            simulation.broker.runner().step();
        }
    }

    @Override
    public void flushed() {
        model.flushed();
    }

    @Override
    public void unflushedMayBeLost() {
        model.unflushedMayBeLost();
        producers.forEach(SimulatedTransactionalProducer::die);
    }

    @Override
    public void recovered() {
        producers.forEach(SimulatedTransactionalProducer::reconnect);
        check(Long.MIN_VALUE);
    }

    @Override
    public void caughtUp(long wallMs) {
        Violation.check(
                producers.stream().noneMatch(SimulatedTransactionalProducer::isWaiting),
                "A transactional request has no answer");
        check(wallMs);
    }

    private void check(long releasedUpToMs) {
        if (!finished) {
            model.check(releasedUpToMs);
        }
    }

    /** On a healthy broker: lets every transaction time out, checks that none hangs, and deletes the topics. */
    @Override
    public void finish() {
        simulation.broker.advance(Duration.ofMillis(SimulatedTransactionalProducer.MAX_TIMEOUT_MS));
        check(simulation.broker.nowMs());
        finished = true;
        for (TopicCreation each : topics) {
            Topic topic = simulation.broker.broker().topics().named(each.name());
            if (topic != null) {
                topic.partitions()
                        .forEach(partition -> Violation.check(
                                partition.stableOffset() == partition.endOffset(),
                                "A transaction hangs in %s",
                                partition));
                simulation.broker.deleteTopic(each.name());
            }
        }
    }
}
