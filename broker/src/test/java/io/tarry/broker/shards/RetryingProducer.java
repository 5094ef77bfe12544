package io.tarry.broker.shards;

import static java.util.concurrent.CompletableFuture.failedFuture;
import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.broker.testing.TestBroker;
import io.tarry.broker.txn.ProducerIdentity;
import io.tarry.broker.txn.TransactionCoordinator;
import io.tarry.broker.txn.TransactionalId;
import io.tarry.broker.txn.TransactionalSender;
import io.tarry.store.testing.TestBatch;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.ToIntFunction;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.errors.InvalidProducerEpochException;
import org.apache.kafka.common.errors.InvalidTxnStateException;
import org.apache.kafka.common.errors.ProducerFencedException;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.protocol.Errors;

/**
 * A transactional producer with one request in flight. Like a stock client, it repeats a request after a retriable error or a time-out, and starts
 * anew after any other error.
 */
final class RetryingProducer {
    private static final long REQUEST_TIMEOUT_MS = 6000;
    private static final long BACKOFF_MS = 20;

    /** Decides what the producer does, and checks what it is told. */
    interface Script {
        /** Returns null if there is nothing more to do. */
        SpanningTransaction next();

        /** Returns true to commit, false to abort, or null to leave the transaction to the next producer. */
        Boolean ending();

        /** The end of a transaction has been confirmed. */
        void ended(long producerId);
    }

    private enum Stage {
        INIT,
        IDLE,
        ADD,
        WRITE,
        END
    }

    private final SimulatedShards cluster;
    private final ToIntFunction<TopicPartition> shardOf;
    private final TransactionalId id;
    private final int timeoutMs;
    private final Script script;
    private final Map<TopicPartition, Integer> sequences = new HashMap<>();
    private ProducerIdentity identity = ProducerIdentity.NONE;
    private Stage stage = Stage.INIT;
    private SpanningTransaction transaction;
    private int writeIndex;
    private boolean commits;
    private CompletableFuture<?> request;
    private long nextActionMs;

    RetryingProducer(
            SimulatedShards cluster,
            ToIntFunction<TopicPartition> shardOf,
            TransactionalId id,
            int timeoutMs,
            Script script) {
        this.cluster = cluster;
        this.shardOf = shardOf;
        this.id = id;
        this.timeoutMs = timeoutMs;
        this.script = script;
    }

    boolean isIdle() {
        return stage == Stage.IDLE;
    }

    /** Sends the next request, or takes in an answer. Returns false if it can only wait. */
    boolean act() {
        if (request != null && request.isDone()) {
            takeAnswer();
            return true;
        }
        if (cluster.nowMs() < nextActionMs || (stage == Stage.IDLE && !begin())) {
            return false;
        }
        TestBroker target = cluster.shard(stage == Stage.WRITE ? shardOf.applyAsInt(write().partition()) : 0);
        request = target.isRunning() ? send(target) : failedFuture(Errors.NETWORK_EXCEPTION.exception());
        nextActionMs = cluster.nowMs() + REQUEST_TIMEOUT_MS;
        return true;
    }

    private boolean begin() {
        transaction = script.next();
        writeIndex = 0;
        stage = transaction == null ? Stage.IDLE : firstStageOfWrite();
        return transaction != null;
    }

    private Stage firstStageOfWrite() {
        return id.transactionV2() ? Stage.WRITE : Stage.ADD;
    }

    private SpanningTransaction.Write write() {
        return transaction.writes.get(writeIndex);
    }

    private CompletableFuture<?> send(TestBroker target) {
        TransactionCoordinator coordinator = target.broker().transactions();
        TransactionalSender sender = id.sentBy(identity.id(), identity.epoch());
        return switch (stage) {
            case INIT -> coordinator.initProducer(id.id(), timeoutMs, ProducerIdentity.NONE);
            case ADD ->
                coordinator.addPartitions(
                        sender,
                        List.of(target.partition(
                                write().partition().topic(), write().partition().partition())));
            case WRITE ->
                target.send(
                        write().partition().topic(),
                        write().partition().partition(),
                        TestBatch.batch(write().message())
                                .from(identity.id(), identity.epoch(), sequences.getOrDefault(write().partition(), 0))
                                .encodeTransactional(),
                        id);
            case END -> {
                transaction.outcome = commits ? SpanningTransaction.Outcome.UNKNOWN : transaction.outcome;
                yield coordinator.end(sender, commits);
            }
            case IDLE -> throw new IllegalStateException();
        };
    }

    private void takeAnswer() {
        CompletableFuture<?> answered = request;
        request = null;
        nextActionMs = 0;
        try {
            advance(answered.join());
        } catch (CompletionException e) {
            if (!(e.getCause() instanceof ApiException)) {
                throw new AssertionError("A request has failed unexpectedly", e.getCause());
            }
            // Only a time-out of the transaction can make a producer without rivals start anew.
            if (!(e.getCause() instanceof RetriableException)) {
                assertThat(e.getCause())
                        .isInstanceOfAny(
                                ProducerFencedException.class,
                                InvalidProducerEpochException.class,
                                InvalidTxnStateException.class);
                stage = Stage.INIT;
            }
            nextActionMs = cluster.nowMs() + BACKOFF_MS;
        }
    }

    private void advance(Object answer) {
        switch (stage) {
            case INIT -> adopt((ProducerIdentity) answer);
            case ADD -> stage = Stage.WRITE;
            case WRITE -> {
                sequences.merge(write().partition(), 1, Integer::sum);
                if (++writeIndex < transaction.writes.size()) {
                    stage = firstStageOfWrite();
                } else {
                    Boolean ending = script.ending();
                    commits = Objects.equals(ending, true);
                    stage = ending == null ? Stage.INIT : Stage.END;
                }
            }
            case END -> {
                transaction.outcome = commits ? SpanningTransaction.Outcome.COMMITTED : transaction.outcome;
                script.ended(identity.id());
                adopt((ProducerIdentity) answer);
            }
            case IDLE -> throw new IllegalStateException();
        }
    }

    private void adopt(ProducerIdentity next) {
        if (!next.equals(identity)) {
            sequences.clear();
        }
        identity = next;
        stage = Stage.IDLE;
    }
}
