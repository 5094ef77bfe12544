package io.tarry.broker.simulation;

import io.tarry.broker.simulation.TransactionModel.Attempt;
import io.tarry.broker.simulation.TransactionModel.Written;
import io.tarry.broker.testing.TestBroker;
import io.tarry.broker.txn.ProducerIdentity;
import io.tarry.broker.txn.TransactionCoordinator;
import io.tarry.broker.txn.TransactionalId;
import io.tarry.broker.txn.TransactionalSender;
import io.tarry.store.testing.Message;
import io.tarry.store.testing.TestBatch;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.LongStream;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.InvalidPidMappingException;
import org.apache.kafka.common.errors.InvalidProducerEpochException;
import org.apache.kafka.common.errors.InvalidTxnStateException;
import org.apache.kafka.common.errors.ProducerFencedException;
import org.apache.kafka.common.errors.RecordBatchTooLargeException;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.protocol.Errors;

/**
 * The producer of one transactional id. It has one request in flight at a time, and retries that until it succeeds or
 * fails permanently.
 */
final class SimulatedTransactionalProducer {
    static final int MAX_TIMEOUT_MS = 300_000;

    private static final Class<?>[] FINAL_REFUSALS = {
        ProducerFencedException.class,
        InvalidProducerEpochException.class,
        InvalidPidMappingException.class,
        InvalidTxnStateException.class,
        RecordBatchTooLargeException.class
    };

    private final Simulation simulation;
    private final TransactionModel model;
    private final TransactionalId txnId;
    private final Map<TopicPartition, Integer> nextSequences = new HashMap<>();
    private final Set<TopicPartition> added = new HashSet<>();

    /** Null if the producer must be initialized again. */
    private TransactionalSender txnSender;

    private Attempt attempt = new Attempt();
    private Runnable unfinished;
    private boolean waiting;

    /**
     * Requests that can be replayed late: those of the current transaction, and those of ended transactions, which must
     * be refused.
     */
    private final List<Supplier<CompletableFuture<?>>> replays = new ArrayList<>();

    private final List<Supplier<CompletableFuture<?>>> staleReplays = new ArrayList<>();

    SimulatedTransactionalProducer(Simulation simulation, TransactionModel model, String id) {
        this.simulation = simulation;
        this.model = model;
        this.txnId = new TransactionalId(id, /* transactionV2= */ !simulation.oneIn(3));
    }

    void goOn(List<TopicPartition> partitions) {
        if (waiting) {
            return;
        }
        if (txnSender == null || simulation.oneIn(30)) {
            init();
        } else if (unfinished != null) {
            unfinished.run();
        } else if (attempt.records.isEmpty() || !simulation.oneIn(3)) {
            write(simulation.oneOf(partitions));
        } else {
            end(/* commit= */ !simulation.oneIn(3));
        }
    }

    void sendSomethingStale() {
        if (!staleReplays.isEmpty()) {
            simulation.note(txnId.id() + " has a request arrive late");
            simulation.onAnswer(
                    simulation.oneOf(staleReplays).get(),
                    (result, error) -> Violation.check(
                            WriteOutcome.of(error, FINAL_REFUSALS) != WriteOutcome.DONE,
                            "A late request of %s was accepted",
                            txnId.id()));
        }
    }

    boolean isWaiting() {
        return waiting;
    }

    void reconnect() {
        waiting = false;
    }

    /**
     * Forgets the producer's identity after acknowledged writes may have been lost. A surviving producer could commit
     * without those writes.
     */
    void die() {
        txnSender = null;
        replays.clear();
        staleReplays.clear();
    }

    private void init() {
        txnSender = null;
        int timeoutMs = simulation.oneOf(List.of(2_000, MAX_TIMEOUT_MS, MAX_TIMEOUT_MS));
        ask("starts", () -> transactions().initProducer(txnId.id(), timeoutMs, ProducerIdentity.NONE), this::begin);
    }

    private void begin(ProducerIdentity producer) {
        TransactionalSender next = txnId.sentBy(producer.id(), producer.epoch());
        if (!next.equals(txnSender)) {
            nextSequences.clear();
            staleReplays.addAll(replays);
        }
        replays.clear();
        added.clear();
        txnSender = next;
        attempt = new Attempt();
    }

    private void write(TopicPartition partition) {
        if (!txnId.transactionV2() && !added.contains(partition)) {
            ask(
                    "adds " + partition,
                    () -> transactions()
                            .addPartitions(
                                    txnSender,
                                    List.of(simulation.broker.partition(partition.topic(), partition.partition()))),
                    done -> added.add(partition));
            return;
        }
        // No delays on the compacted topic, because a release would put a key's records out of the order of their
        // numbers.
        boolean mayDelay = !partition.topic().equals(TransactionWorkload.COMPACTED);
        List<Written> records = LongStream.range(0, simulation.anyMagnitudeUpTo(3))
                .mapToObj(i -> model.add(
                        attempt,
                        partition,
                        txnId.id() + simulation.random.nextInt(2),
                        mayDelay && simulation.oneIn(3) ? simulation.anyMagnitudeUpTo(20_000) : 0))
                .toList();
        int sequence = nextSequences.getOrDefault(partition, 0);
        TestBatch batch = TestBatch.batch(records.stream()
                        .map(SimulatedTransactionalProducer::toMessage)
                        .toList())
                .from(txnSender.producer().id(), txnSender.producer().epoch(), sequence);
        Supplier<CompletableFuture<TestBroker.Ack>> send = () ->
                simulation.broker.send(partition.topic(), partition.partition(), batch.encodeTransactional(), txnId);
        replays.add(send::get);
        ask(
                "sends " + records,
                () -> {
                    records.forEach(record -> record.latestDueMs =
                            Math.max(record.latestDueMs, simulation.broker.nowMs() + record.delayMs));
                    return send.get();
                },
                ack -> nextSequences.put(partition, sequence + records.size()));
    }

    private static Message toMessage(Written record) {
        String value = Integer.toString(record.number);
        return (record.delayMs == 0 ? Message.message(value) : Message.delayed(value, "" + record.delayMs))
                .withKey(record.key)
                .withTimestamp(0);
    }

    private void end(boolean commit) {
        TransactionalSender ending = txnSender;
        Attempt ended = attempt;
        ask(
                commit ? "commits" : "aborts",
                () -> {
                    ended.possibleCommits += commit ? 1 : 0;
                    return transactions().end(ending, commit).whenComplete((next, error) -> {
                        boolean refused = error != null
                                && !(Errors.maybeUnwrapException(error)
                                        instanceof org.apache.kafka.common.errors.TimeoutException);
                        ended.possibleCommits -= commit && refused ? 1 : 0;
                    });
                },
                next -> {
                    ended.committed = commit;
                    ended.durable |= commit
                            && ended.records.stream()
                                    .anyMatch(record -> record.partition.topic().equals(TransactionWorkload.FLUSHED));
                    replays.add(() -> transactions().end(ending, !commit));
                    begin(next);
                });
    }

    private <T> void ask(
            String what, Supplier<? extends CompletableFuture<? extends T>> request, Consumer<T> whenDone) {
        unfinished = () -> {
            simulation.note(txnId.id() + " " + what);
            waiting = true;
            simulation.onAnswer(request.get(), (result, error) -> {
                waiting = false;
                if (WriteOutcome.of(error, FINAL_REFUSALS) == WriteOutcome.DONE) {
                    unfinished = null;
                    whenDone.accept(result);
                } else if (!(error instanceof RetriableException)) {
                    simulation.note(
                            txnId.id() + " is refused: " + error.getClass().getSimpleName());
                    txnSender = null;
                }
            });
        };
        unfinished.run();
    }

    private TransactionCoordinator transactions() {
        return simulation.broker.broker().transactions();
    }
}
