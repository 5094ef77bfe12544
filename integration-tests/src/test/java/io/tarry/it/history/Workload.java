package io.tarry.it.history;

import static io.tarry.it.harness.Clients.get;
import static io.tarry.it.harness.TestTimeout.await;
import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.it.harness.Clients;
import io.tarry.it.harness.Headers;
import io.tarry.it.harness.RunningBroker;
import io.tarry.it.harness.TestTimeout;
import io.tarry.it.harness.TestTopic;
import io.tarry.it.history.History.Attempt;
import io.tarry.it.history.History.Outcome;
import io.tarry.it.history.History.Read;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;

/**
 * Clients on threads of their own. Sources write to one topic, processors consume that as a group and write to another in
 * the transaction that commits their offsets, an observer reads both, and a share group works through the first.
 */
final class Workload implements AutoCloseable {
    private static final String COMMITTED_ONLY = "isolation.level=read_committed";
    private static final Duration POLL = Duration.ofMillis(50);

    private final RunningBroker broker;
    private final Clients clients;
    private final TestTopic input;
    private final TestTopic output;
    private final Workers workers;
    private final String group = Clients.uniqueName("processors");
    private final List<String> transactionalIds = new ArrayList<>();
    private final List<Future<?>> threads = new ArrayList<>();
    private final Queue<Attempt> attempts = new ConcurrentLinkedQueue<>();
    private final Queue<Read> liveReads = new ConcurrentLinkedQueue<>();
    private final AtomicInteger sourceCommits = new AtomicInteger();
    private final AtomicInteger processorCommits = new AtomicInteger();
    private final Queue<Read> earlyReads = new ConcurrentLinkedQueue<>();
    private volatile long clockLeadMs;
    private volatile boolean stopping;

    Workload(RunningBroker broker, long seed) {
        this(broker, seed, 4);
    }

    Workload(RunningBroker broker, long seed, int partitionCount, String... topicSettings) {
        this.broker = broker;
        clients = new Clients(broker);
        input = clients.newTopic(partitionCount, topicSettings);
        output = clients.newTopic(partitionCount, topicSettings);
        var seeds = new Random(seed);
        for (int i = 0; i < 2; i++) {
            startWriter(input, new Random(seeds.nextLong()), (own, writer) -> source(writer));
            startWriter(output, new Random(seeds.nextLong()), this::process);
        }
        start("observer", this::observe);
        workers = new Workers(clients, input);
        for (int i = 0; i < 2; i++) {
            var random = new Random(seeds.nextLong());
            start("worker", own -> workers.work(own, random, () -> stopping));
        }
    }

    /** Returns when the sources and the processors have each committed this many more transactions. */
    void awaitCommits(int count) {
        int sourceTarget = sourceCommits.get() + count;
        int processorTarget = processorCommits.get() + count;
        await("more commits").until(() -> {
            threads.stream().filter(Future::isDone).forEach(Clients::get);
            return sourceCommits.get() >= sourceTarget && processorCommits.get() >= processorTarget;
        });
    }

    /** Notes that some broker's clock is about to be this far ahead of the real one. */
    void allowClockLead(long leadMs) {
        clockLeadMs = Math.max(clockLeadMs, leadMs);
    }

    /** The delayed records that were released before their time, by the leader's clock or by every clock. */
    List<Read> earlyReads() {
        return List.copyOf(earlyReads);
    }

    /** Stops the clients and reads what remains. The broker must be healthy. */
    History finish() {
        stopping = true;
        threads.forEach(Clients::get);
        get(clients.admin().fenceProducers(transactionalIds).all());
        var offsets = new HashMap<TopicPartition, Long>();
        get(clients.admin().listConsumerGroupOffsets(group).partitionsToOffsetAndMetadata())
                .forEach((partition, committed) -> offsets.put(partition, committed.offset()));
        List<Read> finalReads = readToTheEnd();
        History.Jobs jobs = workers.finish();
        jobs.deliveries().stream()
                .map(History.Delivery::job)
                .filter(job -> !job.value().equals("end"))
                .forEach(liveReads::add);
        return new History(List.copyOf(attempts), List.copyOf(liveReads), finalReads, offsets, jobs);
    }

    private void startWriter(TestTopic topic, Random random, BiConsumer<Clients, TransactionalWriter> role) {
        String id = Clients.uniqueName("writer");
        transactionalIds.add(id);
        start(id, own -> role.accept(own, new TransactionalWriter(own, id, topic, random)));
    }

    private void start(String name, java.util.function.Consumer<Clients> work) {
        threads.add(CompletableFuture.runAsync(
                () -> {
                    try (var own = new Clients(broker)) {
                        work.accept(own);
                    }
                },
                task -> new Thread(task, name).start()));
    }

    private void source(TransactionalWriter writer) {
        while (!stopping) {
            note(writer.transact(List.of(), null), sourceCommits);
        }
    }

    private void process(Clients own, TransactionalWriter writer) {
        Consumer<String, String> consumer = own.consumer(
                COMMITTED_ONLY,
                "group.id=" + group,
                "max.poll.records=20",
                "heartbeat.interval.ms=100",
                "fetch.max.wait.ms=50");
        consumer.subscribe(List.of(input.name()));
        boolean ahead = false;
        while (!stopping) {
            try {
                if (ahead) {
                    writer.connect();
                    rewind(consumer);
                    ahead = false;
                }
                List<Read> consumed = poll(consumer);
                ahead = !consumed.isEmpty()
                        && !note(writer.transact(consumed, consumer.groupMetadata()), processorCommits);
            } catch (KafkaException e) {
                ahead = true;
            }
        }
    }

    private static void rewind(Consumer<String, String> consumer) {
        Map<TopicPartition, OffsetAndMetadata> committed = consumer.committed(consumer.assignment());
        for (TopicPartition partition : consumer.assignment()) {
            consumer.seek(
                    partition,
                    committed.get(partition) == null
                            ? 0
                            : committed.get(partition).offset());
        }
    }

    private void observe(Clients own) {
        Consumer<String, String> consumer = readerOfBoth(own);
        while (!stopping) {
            poll(consumer);
        }
    }

    private List<Read> poll(Consumer<String, String> consumer) {
        var reads = new ArrayList<Read>();
        for (ConsumerRecord<String, String> record : consumer.poll(POLL)) {
            reads.add(Read.of(record));
            if (record.headers().lastHeader("x-delayed-until") != null
                    && Clients.longHeader(record, "x-delayed-until")
                            > Math.min(record.timestamp(), System.currentTimeMillis() + clockLeadMs)) {
                earlyReads.add(Read.of(record));
            }
        }
        liveReads.addAll(reads);
        return reads;
    }

    private boolean note(Attempt attempt, AtomicInteger commits) {
        attempts.add(attempt);
        commits.addAndGet(attempt.outcome() == Outcome.COMMITTED ? 1 : 0);
        return attempt.outcome() == Outcome.COMMITTED;
    }

    /**
     * Each partition gets a last record that falls due after all others. If a transaction hangs, that never arrives.
     */
    private List<Read> readToTheEnd() {
        Consumer<String, String> consumer = readerOfBoth(clients);
        Producer<String, String> producer = clients.producer();
        var unfinished = new HashSet<>(consumer.assignment());
        for (TopicPartition each : unfinished) {
            get(producer.send(new ProducerRecord<>(
                    each.topic(),
                    each.partition(),
                    null,
                    null,
                    "end",
                    Headers.parse("x-delay=" + (TransactionalWriter.MAX_DELAY_MS + clockLeadMs)))));
        }
        var reads = new ArrayList<Read>();
        for (long deadlineNs = System.nanoTime() + TestTimeout.LIMIT.toNanos(); !unfinished.isEmpty(); ) {
            assertThat(deadlineNs - System.nanoTime())
                    .as("time left to reach the end of %s", unfinished)
                    .isPositive();
            for (var record : consumer.poll(POLL)) {
                Read read = Read.of(record);
                if (read.value().equals("end")) {
                    unfinished.remove(read.partition());
                } else {
                    reads.add(read);
                }
            }
        }
        return reads;
    }

    private Consumer<String, String> readerOfBoth(Clients own) {
        Consumer<String, String> consumer = own.consumer(COMMITTED_ONLY);
        consumer.assign(Stream.concat(input.partitions().stream(), output.partitions().stream())
                .toList());
        return consumer;
    }

    @Override
    public void close() {
        stopping = true;
        clients.close();
    }
}
