package io.tarry.it.history;

import static io.tarry.it.harness.Clients.get;
import static io.tarry.it.harness.TestTimeout.await;

import io.tarry.it.harness.Clients;
import io.tarry.it.harness.TestTopic;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.apache.kafka.clients.admin.ListShareGroupOffsetsSpec;
import org.apache.kafka.clients.consumer.AcknowledgeType;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ShareConsumer;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;

/**
 * A share group whose members accept, release and reject records at random. Each member is soon replaced by a new one.
 * Thread-safe.
 */
final class Workers {
    /**
     * A member that could not leave its group keeps its partitions until its session ends, so the broker needs short
     * sessions.
     */
    static final List<String> BROKER_SETTINGS = List.of(
            "group.share.min.heartbeat.interval.ms=200",
            "group.share.heartbeat.interval.ms=200",
            "group.share.min.session.timeout.ms=3000",
            "group.share.session.timeout.ms=3000");

    private static final int POLLS_PER_WORKER = 30;

    private final Clients clients;
    private final TestTopic jobs;
    private final TestTopic deadLetters;
    private final String group;
    private final AtomicLong ticks = new AtomicLong();
    private final Queue<History.Delivery> deliveries = new ConcurrentLinkedQueue<>();

    Workers(Clients clients, TestTopic jobs) {
        this.clients = clients;
        this.jobs = jobs;
        deadLetters = clients.newTopic(1, "errors.deadletterqueue.group.enable=true");
        group = clients.newShareGroup(
                "share.isolation.level=read_committed",
                "share.assignment.interval.ms=0",
                "share.delivery.count.limit=3",
                "share.record.lock.duration.ms=15000",
                "share.retry.backoff.ms=20",
                "errors.deadletterqueue.topic.name=" + deadLetters.name(),
                "errors.deadletterqueue.copy.record.enable=true");
        // Set the start offsets, so that every partition reports a lag even before a member has fetched from it.
        get(clients.admin()
                .alterShareGroupOffsets(
                        group, jobs.partitions().stream().collect(Collectors.toMap(each -> each, each -> 0L)))
                .all());
    }

    void work(Clients own, Random random, BooleanSupplier stopping) {
        List<AcknowledgeType> answers = List.of(
                AcknowledgeType.ACCEPT, AcknowledgeType.ACCEPT, AcknowledgeType.RELEASE, AcknowledgeType.REJECT);
        while (!stopping.getAsBoolean()) {
            var worker = new Worker(own, () -> answers.get(random.nextInt(answers.size())));
            try {
                for (int polls = 0; polls < POLLS_PER_WORKER && !stopping.getAsBoolean(); ) {
                    polls += worker.poll() ? 1 : 0;
                }
            } finally {
                worker.leave();
            }
        }
    }

    /** Accepts whatever is left. The broker must be healthy. */
    History.Jobs finish() {
        var last = new Worker(clients, () -> AcknowledgeType.ACCEPT);
        await("the share group to have no lag").until(() -> !last.poll() && lag() == 0);
        List<History.Read> letters = clients.readAll(deadLetters).stream()
                .map(letter -> new History.Read(
                        jobs.partition((int) Clients.longHeader(letter, "__dlq.errors.partition")),
                        Clients.longHeader(letter, "__dlq.errors.offset"),
                        letter.value()))
                .toList();
        return new History.Jobs(jobs.name(), List.copyOf(deliveries), letters);
    }

    private long lag() {
        return get(clients.admin()
                        .listShareGroupOffsets(
                                Map.of(group, new ListShareGroupOffsetsSpec().topicPartitions(jobs.partitions())))
                        .partitionsToOffsetInfo(group))
                .values()
                .stream()
                .mapToLong(info -> info.lag().orElseThrow())
                .sum();
    }

    private final class Worker {
        private final long startTick = ticks.incrementAndGet();
        private final ShareConsumer<String, String> consumer;
        private final Supplier<AcknowledgeType> judge;

        Worker(Clients own, Supplier<AcknowledgeType> judge) {
            this.consumer = own.worker(group, jobs, "fetch.max.wait.ms=50");
            this.judge = judge;
        }

        /** Returns whether there was anything to do. */
        boolean poll() {
            var answers = new ArrayList<Map.Entry<History.Read, AcknowledgeType>>();
            for (ConsumerRecord<String, String> job : consumer.poll(Duration.ofMillis(50))) {
                AcknowledgeType answer = judge.get();
                consumer.acknowledge(job, answer);
                answers.add(Map.entry(History.Read.of(job), answer));
            }
            Set<TopicPartition> confirmed = commit();
            long tick = ticks.incrementAndGet();
            answers.forEach(each -> deliveries.add(new History.Delivery(
                    each.getKey(),
                    startTick,
                    each.getValue(),
                    confirmed.contains(each.getKey().partition()) ? tick : Long.MAX_VALUE)));
            return !answers.isEmpty();
        }

        private Set<TopicPartition> commit() {
            try {
                return consumer.commitSync(Duration.ofSeconds(2)).entrySet().stream()
                        .filter(outcome -> outcome.getValue().isEmpty())
                        .map(outcome -> outcome.getKey().topicPartition())
                        .collect(Collectors.toSet());
            } catch (org.apache.kafka.common.errors.TimeoutException inDoubt) {
                return Set.of();
            }
        }

        void leave() {
            try {
                consumer.close(Duration.ofSeconds(1));
            } catch (KafkaException brokerIsDown) {
                // The member's connection has closed all the same, which releases its records.
            }
        }
    }
}
