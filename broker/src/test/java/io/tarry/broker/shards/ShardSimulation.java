package io.tarry.broker.shards;

import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.broker.Broker;
import io.tarry.broker.access.QuotaEntity;
import io.tarry.broker.access.Quotas;
import io.tarry.broker.testing.Fetched;
import io.tarry.broker.testing.TestBroker;
import io.tarry.broker.topic.Partition;
import io.tarry.broker.topic.Placement;
import io.tarry.broker.topic.Topic;
import io.tarry.broker.topic.TopicCreation;
import io.tarry.broker.topic.TopicDefinition;
import io.tarry.broker.txn.TransactionalId;
import io.tarry.store.testing.Message;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.function.BiConsumer;
import java.util.random.RandomGenerator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.kafka.common.TopicPartition;

/**
 * Runs transactions over three shards from a seed, and checks after every step what a {@code read_committed} consumer of all partitions can see.
 * Each transaction writes records, delays some, and cancels pending ones that fall due at about the time of its commit.
 */
final class ShardSimulation implements RetryingProducer.Script, AutoCloseable {
    private static final List<String> UNSPREAD_TOPICS = List.of("a", "b", "c");
    private static final int MAX_DELAY_MS = 400;
    private static final int MAX_STEPS = 200_000;

    final SimulatedShards cluster;

    private final RandomGenerator random;
    private final Map<TopicPartition, Integer> shardByPartition = new LinkedHashMap<>();
    private final Map<TopicPartition, Long> readOffsets = new HashMap<>();
    private final Map<TopicPartition, Long> uncommittedReadOffsets = new HashMap<>();
    private final List<RetryingProducer> producers = new ArrayList<>();
    private final List<SpanningTransaction> transactions = new ArrayList<>();
    private final Map<String, SpanningTransaction> transactionByValue = new HashMap<>();
    private final Set<String> seen = new HashSet<>();

    /** The records that a transaction has cancelled, and that had not been delivered when something of that transaction was seen. */
    private final Set<String> mustNotBeSeen = new HashSet<>();

    private final Set<String> cancellable = new HashSet<>();
    private int transactionsLeft;
    private boolean isScripted;
    private int nextValue;

    ShardSimulation(long seed) {
        random = new SplittableRandom(seed);
        cluster = new SimulatedShards(random.nextLong(), 3, Map.of());
        UNSPREAD_TOPICS.forEach(name -> addTopic(name, 1, Map.of()));
        addTopic("spread", 3, Map.of("shards", "3"));
    }

    private void addTopic(String name, int partitions, Map<String, String> settings) {
        Placement placement = cluster.createTopic(name, partitions, settings).placement();
        IntStream.range(0, partitions)
                .forEach(index -> shardByPartition.put(new TopicPartition(name, index), placement.shardOf(index)));
    }

    /** Runs three producers on an unreliable network, while shards crash and an operator changes the metadata. */
    void runWithFaults() {
        for (int i = 0; i < 3; i++) {
            addProducer("producer-" + i, random.nextBoolean(), random.nextBoolean() ? 5000 : 60_000);
        }
        transactionsLeft = 15;
        cluster.calls.setUnreliable(true);
        run((step, shard) -> {
            int victim = random.nextInt(cluster.count());
            if (!cluster.shard(victim).isRunning() && random.nextInt(20) == 0) {
                cluster.shard(victim).start();
            } else if (cluster.shard(victim).isRunning() && random.nextInt(600) == 0) {
                cluster.shard(victim).kill();
            } else if (cluster.shard(0).isRunning() && random.nextInt(150) == 0) {
                changeMetadata();
            }
        });
        finish();
    }

    /**
     * Commits one transaction that writes, delays and cancels on every shard. The shard that takes the given step is killed right after it, or shard
     * 0 if the step is the delivery of a message. Returns false if the transaction had ended before that step.
     */
    boolean runWithCrashAt(int crashStep, boolean transactionV2) {
        isScripted = true;
        transactionsLeft = 1;
        addProducer("producer", transactionV2, 60_000);
        int steps = run((step, shard) -> {
            if (step == crashStep) {
                cluster.shard(shard % cluster.count()).kill().start();
            }
        });
        finish();
        assertThat(transactions)
                .singleElement()
                .extracting(transaction -> transaction.outcome)
                .isEqualTo(SpanningTransaction.Outcome.COMMITTED);
        return crashStep < steps;
    }

    private void addProducer(String id, boolean transactionV2, int timeoutMs) {
        producers.add(new RetryingProducer(
                cluster, shardByPartition::get, new TransactionalId(id, transactionV2), timeoutMs, this));
    }

    /** Calls {@code afterStep} with the number of each step and the shard that took it. Returns how many steps there were. */
    private int run(BiConsumer<Integer, Integer> afterStep) {
        int steps = 0;
        for (; transactionsLeft > 0 || !producers.stream().allMatch(RetryingProducer::isIdle); steps++) {
            assertThat(steps).as("steps without an end").isLessThan(MAX_STEPS);
            boolean hasActed = false;
            for (RetryingProducer producer : producers) {
                hasActed |= producer.act();
            }
            int shard = cluster.step();
            boolean isAtRest = shard < 0 && !hasActed;
            if (isAtRest || (!isScripted && random.nextInt(8) == 0)) {
                cluster.advanceClocks(Duration.ofMillis(random.nextInt(1, isAtRest ? 300 : 30)));
            }
            observe();
            afterStep.accept(steps, Math.max(shard, 0));
        }
        return steps;
    }

    private void changeMetadata() {
        Broker first = cluster.first();
        String name = "extra-" + random.nextInt(3);
        var unused = switch (random.nextInt(4)) {
            case 0 -> first.topicAdmin().create(TopicCreation.withDefaults(name), /* validateOnly= */ false);
            case 1 -> first.topicAdmin().delete(name);
            case 2 -> first.topicAdmin().grow(name, random.nextInt(2, 9), null, /* validateOnly= */ false);
            default ->
                first.access()
                        .quotas()
                        .alter(
                                new QuotaEntity(Map.of(QuotaEntity.USER, Optional.of(name))),
                                Map.of(
                                        Quotas.FETCH,
                                        random.nextBoolean()
                                                ? OptionalDouble.empty()
                                                : OptionalDouble.of(random.nextInt(1, 1000))),
                                /* validateOnly= */ false);
        };
    }

    @Override
    public SpanningTransaction next() {
        if (transactionsLeft == 0) {
            return null;
        }
        transactionsLeft--;
        var writes = new ArrayList<SpanningTransaction.Write>();
        for (TopicPartition partition : shardByPartition.keySet()) {
            if (isScripted || random.nextInt(3) == 0) {

                writes.add(new SpanningTransaction.Write(partition, Message.message("v" + nextValue++), null));
            }
            if (UNSPREAD_TOPICS.contains(partition.topic()) && (isScripted || random.nextInt(3) == 0)) {
                addCancel(writes, partition);
            }
            if (isScripted || random.nextInt(6) == 0) {
                writes.add(new SpanningTransaction.Write(
                        partition, Message.delayed("d" + nextValue++, "" + random.nextInt(1, MAX_DELAY_MS)), null));
            }
        }
        writes.add(new SpanningTransaction.Write(
                new TopicPartition("spread", random.nextInt(3)), Message.message("v" + nextValue++), null));
        var transaction = new SpanningTransaction(writes);
        transactions.add(transaction);
        transaction.values().forEach(value -> transactionByValue.put(value, transaction));
        return transaction;
    }

    /** Schedules a record outside the transaction, and has the transaction cancel it. */
    private void addCancel(List<SpanningTransaction.Write> writes, TopicPartition partition) {
        TestBroker owner = cluster.shard(shardByPartition.get(partition));
        if (owner.isRunning()) {
            String id = "c" + nextValue++;
            cancellable.add(id);
            var unused = owner.send(
                    partition.topic(),
                    Message.delayed(id, "" + (isScripted ? 30_000 : random.nextInt(1, 20 * MAX_DELAY_MS)))
                            .withHeader("x-delay-id", id));
            writes.add(new SpanningTransaction.Write(
                    partition, Message.message(null).withHeader("x-delay-cancel", id), id));
        }
    }

    @Override
    public Boolean ending() {
        int fate = isScripted ? 0 : random.nextInt(10);
        return fate == 9 ? null : (Boolean) (fate < 7);
    }

    @Override
    public void ended(long producerId) {
        shardByPartition.forEach((partition, shard) -> {
            if (cluster.shard(shard).isRunning()) {
                assertThat(cluster.shard(shard)
                                .partition(partition.topic(), partition.partition())
                                .producers()
                                .committedTransactions()
                                .producerIds())
                        .as("the open transactions in %s when the end of one is confirmed", partition)
                        .doesNotContain(producerId);
            }
        });
    }

    /** Reads what is new in every partition. A cancelled record counts once it is released, even if an open transaction still hides it. */
    private void observe() {
        var values = new ArrayList<String>();
        shardByPartition.forEach(
                (partition, shard) -> read(cluster.shard(shard), partition, /* committedOnly= */ false).stream()
                        .filter(cancellable::contains)
                        .forEach(values::add));
        shardByPartition.forEach(
                (partition, shard) -> read(cluster.shard(shard), partition, /* committedOnly= */ true).stream()
                        .filter(value -> !cancellable.contains(value))
                        .forEach(values::add));
        for (String value : values) {
            assertThat(seen.add(value))
                    .as("%s is seen for the first time", value)
                    .isTrue();
            assertThat(mustNotBeSeen)
                    .as("the records that were cancelled by a commit that has been seen")
                    .doesNotContain(value);
            SpanningTransaction transaction = transactionByValue.get(value);
            if (transaction != null) {
                assertThat(transaction.outcome)
                        .as("the outcome of the transaction of %s, which has been seen", value)
                        .isNotEqualTo(SpanningTransaction.Outcome.ABORTED);
                // A delayed record that is due at the commit may be delivered while the cancels on other shards are
                // still on their way.
                if (value.startsWith("v")) {
                    mustNotBeSeen.addAll(transaction.cancelledValues());
                }
            }
        }
    }

    private List<String> read(TestBroker owner, TopicPartition name, boolean committedOnly) {
        var values = new ArrayList<String>();
        Map<TopicPartition, Long> offsets = committedOnly ? readOffsets : uncommittedReadOffsets;
        Partition partition = owner.isRunning() ? owner.partition(name.topic(), name.partition()) : null;
        for (long offset = offsets.getOrDefault(name, 0L);
                partition != null && offset < (committedOnly ? partition.stableOffset() : partition.endOffset()); ) {
            Fetched fetched = committedOnly
                    ? owner.peekCommitted(name.topic(), name.partition(), offset, Integer.MAX_VALUE)
                    : owner.peek(name.topic(), name.partition(), offset);
            values.addAll(fetched.values());
            offset = fetched.nextOffset();
            offsets.put(name, offset);
        }
        return values;
    }

    /** Heals everything, lets all timers and time-outs pass, and checks the result. */
    private void finish() {
        cluster.calls.setUnreliable(false);
        IntStream.range(0, cluster.count())
                .mapToObj(cluster::shard)
                .filter(shard -> !shard.isRunning())
                .forEach(TestBroker::start);
        for (int round = 0; round < 12; round++) {
            cluster.advanceClocks(Duration.ofSeconds(8));
            while (cluster.step() >= 0) {
                observe();
            }
        }
        for (SpanningTransaction transaction : transactions) {
            if (transaction.outcome == SpanningTransaction.Outcome.COMMITTED
                    || transaction.values().stream().anyMatch(seen::contains)) {
                assertThat(seen).as("the values of %s", transaction).containsAll(transaction.values());
            }
        }
        shardByPartition.forEach((name, shard) -> assertThat(readOffsets.getOrDefault(name, 0L))
                .as("the stable offset of %s in the end", name)
                .isEqualTo(cluster.shard(shard)
                        .partition(name.topic(), name.partition())
                        .endOffset()));
        for (int shard = 0; shard < cluster.count(); shard++) {
            Broker broker = cluster.shard(shard).broker();
            assertThat(broker.transactions().all())
                    .as("the transactions of shard %d in the end", shard)
                    .noneMatch(each -> each.isOpen() || each.isEnding());
            assertThat(topicsOf(broker))
                    .as("the topics of shard %d in the end", shard)
                    .isEqualTo(topicsOf(cluster.first()));
            assertThat(broker.access().quotas().all())
                    .isEqualTo(cluster.first().access().quotas().all());
        }
    }

    private static Set<TopicDefinition> topicsOf(Broker broker) {
        return broker.topics().all().stream().map(Topic::definition).collect(Collectors.toSet());
    }

    Set<SpanningTransaction.Outcome> outcomes() {
        return transactions.stream().map(transaction -> transaction.outcome).collect(Collectors.toSet());
    }

    @Override
    public void close() {
        cluster.close();
    }
}
