package io.tarry.broker.produce;

import io.tarry.broker.config.BrokerConfig;
import io.tarry.broker.producer.ProducerBatch;
import io.tarry.broker.producer.ProducerStates;
import io.tarry.broker.topic.Partition;
import io.tarry.broker.topic.Topics;
import io.tarry.scheduler.Scheduler;
import io.tarry.scheduler.accept.TimerBatch;
import io.tarry.store.memory.StateBudget;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.jspecify.annotations.Nullable;

/** Refuses a batch that would exceed the broker's limits on producers or pending timers. Owned by the writer thread. */
public final class AppendLimits {
    private static final long SWEEP_PAUSE_MS = 1000;

    private final Topics topics;
    private final Scheduler scheduler;
    private final StateBudget budget;
    private final FirstSequenceGuard firstSequences;
    private final int maxProducers;
    private final long maxPendingPerTopic;

    private long sweptAtMs = -SWEEP_PAUSE_MS;

    public AppendLimits(
            Topics topics,
            Scheduler scheduler,
            StateBudget budget,
            FirstSequenceGuard firstSequences,
            BrokerConfig config) {
        this.firstSequences = firstSequences;
        this.budget = budget;
        this.topics = topics;
        this.scheduler = scheduler;
        maxProducers = config.maxProducerIds();
        maxPendingPerTopic = config.maxPendingPerTopic();
    }

    void check(Partition partition, @Nullable ProducerBatch sender, @Nullable TimerBatch timers, long nowMs) {
        if (timers != null) {
            scheduler.checkIndexesHaveRoom();
        }
        // A retry of a batch that is already stored must succeed, even at the limit.
        if (timers != null
                && timers.hasTimers()
                && (sender == null || !partition.producers().isRetry(sender, nowMs))) {
            checkRoomFor(partition.topic().number(), timers);
        }
        if (sender != null && !partition.producers().knows(sender.producerId())) {
            firstSequences.check(partition.producers(), sender);
            admitProducer(nowMs);
        }
    }

    private void checkRoomFor(int topic, TimerBatch timers) {
        if (scheduler.hasPending(topic, maxPendingPerTopic)) {
            throw new PolicyViolationException("The topic has %d records pending. Wait, cancel some, or raise %s."
                    .formatted(maxPendingPerTopic, BrokerConfig.MAX_PENDING));
        }
        scheduler.checkTopicHasRoom(topic, timers);
    }

    /** Notes that the store has refused a batch, which its producer will send again. */
    void noteRefused(@Nullable ProducerBatch sender) {
        if (sender != null && sender.firstSequence() == 0) {
            firstSequences.writesWereInterrupted();
        }
    }

    private void admitProducer(long nowMs) {
        boolean isFull = topics.producerCount() >= maxProducers
                || !budget.hasRoom(StateBudget.Kind.PRODUCERS, ProducerStates.HEAP_BYTES_EACH);
        if (isFull && Math.abs(nowMs - sweptAtMs) >= SWEEP_PAUSE_MS) {
            sweptAtMs = nowMs;
            topics.all().forEach(topic -> topic.partitions().forEach(each -> each.forgetExpiredProducers(nowMs)));
        }
        if (topics.producerCount() >= maxProducers) {
            throw new PolicyViolationException(
                    "The partitions remember %d producers. Reuse producers, lower producer.id.expiration.ms, or raise %s."
                            .formatted(maxProducers, BrokerConfig.MAX_PRODUCER_IDS));
        }
        budget.require(StateBudget.Kind.PRODUCERS, ProducerStates.HEAP_BYTES_EACH);
    }
}
