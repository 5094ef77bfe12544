package io.tarry.it.shards;

import static io.tarry.it.harness.Clients.get;
import static io.tarry.it.harness.TestTimeout.await;
import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.it.harness.Clients;
import io.tarry.it.harness.RunningBroker;
import io.tarry.it.harness.TestTopic;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;

/** Commits transactions over some topics until it is stopped. Each writes its number to every partition, and none may fail. */
final class SteadyLoad implements AutoCloseable {
    private final Clients clients;
    private final List<TopicPartition> partitions;
    private final AtomicInteger commits = new AtomicInteger();
    private final CompletableFuture<?> thread;
    private volatile boolean stopping;

    SteadyLoad(RunningBroker broker, TestTopic... topics) {
        clients = new Clients(broker);
        partitions =
                Stream.of(topics).flatMap(topic -> topic.partitions().stream()).toList();
        Producer<String, String> producer =
                clients.producer("transactional.id=" + Clients.uniqueName("load"), "linger.ms=5");
        thread = CompletableFuture.runAsync(() -> run(producer), task -> new Thread(task, "load").start());
        awaitCommits();
    }

    private void run(Producer<String, String> producer) {
        producer.initTransactions();
        while (!stopping) {
            producer.beginTransaction();
            partitions.stream()
                    .map(each -> producer.send(
                            new ProducerRecord<>(each.topic(), each.partition(), null, "" + commits.get())))
                    .toList()
                    .forEach(Clients::get);
            producer.commitTransaction();
            commits.incrementAndGet();
        }
    }

    void awaitCommits() {
        int target = commits.get() + 3;
        await("more commits").until(() -> thread.isDone() || commits.get() >= target);
        thread.getNow(null);
    }

    /** Stops, and checks that every partition has every transaction once. */
    void finishAndCheck() {
        awaitCommits();
        stopping = true;
        get(thread);
        assertThat(countWholeTransactions(clients)).isEqualTo(commits.get());
    }

    /** Checks that all partitions of some cluster have the same transactions, each once and in order. Returns how many those are. */
    int countWholeTransactions(Clients of) {
        Consumer<String, String> reader = of.consumer("isolation.level=read_committed", "fetch.max.wait.ms=20");
        reader.assign(partitions);
        var read = new HashMap<TopicPartition, List<String>>();
        Map<TopicPartition, Long> ends = reader.endOffsets(partitions);
        await("the ends of the partitions").until(() -> {
            reader.poll(Duration.ofMillis(50))
                    .forEach(record -> read.computeIfAbsent(
                                    new TopicPartition(record.topic(), record.partition()), first -> new ArrayList<>())
                            .add(record.value()));
            return partitions.stream().allMatch(each -> reader.position(each) >= ends.get(each));
        });
        int count = read.get(partitions.get(0)).size();
        assertThat(partitions).allSatisfy(each -> assertThat(read.get(each)).isEqualTo(Clients.numbered("", count)));
        return count;
    }

    @Override
    public void close() {
        stopping = true;
        clients.close();
    }
}
