package io.tarry.broker.txn;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.tarry.broker.cluster.ShardCall;
import io.tarry.broker.cluster.ShardCallHandlers;
import io.tarry.broker.cluster.ShardDirectory;
import io.tarry.broker.config.TopicSettings;
import io.tarry.broker.config.TransactionsConfig;
import io.tarry.broker.producer.ProducerIds;
import io.tarry.broker.topic.Partition;
import io.tarry.broker.topic.Topics;
import io.tarry.scheduler.Scheduler;
import io.tarry.store.Store;
import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;
import io.tarry.store.command.FunctionCommand;
import io.tarry.store.env.Clock;
import io.tarry.store.folder.WritePriority;
import io.tarry.store.log.format.Entry;
import io.tarry.store.log.format.EntryKind;
import io.tarry.store.log.format.FrameBuilder;
import io.tarry.store.log.format.QueueId;
import io.tarry.store.memory.StateBudget;
import java.time.Duration;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.errors.InvalidRequestException;
import org.apache.kafka.common.errors.InvalidTxnTimeoutException;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/**
 * Coordinates all transactions on shard 0, and assembles any other shard's {@link TransactionParticipant}. A future fails with an {@link ApiException} if its request is refused.
 * Thread-safe.
 */
public final class TransactionCoordinator {
    private final Store store;
    private final OutcomeWrite.Services services;
    private final OutcomeSender outcomes;
    private final @Nullable TransactionParticipant participant;
    private final TransactionsConfig config;
    private final TransactionLog log = new TransactionLog(this::appended, this::decided);
    private final MarkerWriter markers;
    private final TransactionVerifier verifier;
    private final TransactionTimeouts timeouts;

    /** A transactional id, and the partitions of its open transaction. */
    public record Description(TransactionMetadata transaction, List<Partition> partitions) {}

    /** Adds the transaction log to the store, which must not have started yet. */
    public TransactionCoordinator(
            Store store,
            Topics topics,
            TopicSettings settings,
            ProducerIds producerIds,
            Scheduler scheduler,
            Executor readers,
            ShardDirectory directory,
            ShardCallHandlers calls,
            Clock clock,
            TransactionsConfig config) {
        this.store = store;

        this.config = config;
        markers = new MarkerWriter(log, topics, settings, producerIds);
        services = new OutcomeWrite.Services(store, store, markers, scheduler, readers);
        outcomes = new OutcomeSender(store, store, markers, directory, clock);
        participant = topics.shard() == 0 ? null : new TransactionParticipant(topics.shard(), services, directory);
        if (participant == null) {
            calls.register(ShardCall.ENLIST, this::enlist);
            calls.register(ShardCall.CONFIRM_TRANSACTION, this::confirm);
        } else {
            calls.register(ShardCall.APPLY_OUTCOME, participant::applyOutcome);
        }
        verifier = new TransactionVerifier(
                log,
                store.maxEntryBytes(),
                scheduler.cancelBacklog().maxWriteBytes(),
                store.stateBudget(),
                /* isCoordinator= */ participant == null);
        store.stateBudget()
                .register(StateBudget.Kind.TRANSACTIONS, () -> log.appended().heapBytes());
        timeouts = new TransactionTimeouts(participant, store, store, markers, clock, config);
        store.addStateMachine(log);
    }

    private void appended(TransactionMetadata transaction) {
        timeouts.note(transaction);
    }

    private void decided() {
        outcomes.ensurePolling();
    }

    /** Begins to enforce time-outs and, in a cluster, to send outcomes to other shards. The store must have started. */
    public void start(boolean isReplicated) {
        store.run("transactions", timeouts);
        store.whenLeading(timeouts::wake);
        if (isReplicated && participant == null) {
            store.run("outcomes", outcomes);
            store.whenLeading(outcomes::wake);
        }
    }

    /** Returns null on shard 0, whose writes need not be enlisted. */
    public @Nullable TransactionParticipant participant() {
        return participant;
    }

    /** See {@link OutcomeSender#holdCommitsFor}. */
    public CompletableFuture<?> holdCommitsFor(Duration time) {
        return outcomes.holdCommitsFor(time);
    }

    public TransactionVerifier verifier() {
        return verifier;
    }

    /**
     * Assigns the transactional id to a producer, and completes once that is on disk.
     *
     * @param current the producer's current identity if it only wants a new epoch, and otherwise
     *     {@link ProducerIdentity#NONE}
     */
    public CompletableFuture<ProducerIdentity> initProducer(String id, int timeoutMs, ProducerIdentity current) {
        if (id.isEmpty() || id.length() > TransactionMetadata.MAX_ID_CHARS) {
            return CompletableFuture.failedFuture(new InvalidRequestException(
                    "A transactional id must have from 1 to " + TransactionMetadata.MAX_ID_CHARS + " characters."));
        }
        if (timeoutMs <= 0 || timeoutMs > config.maxTimeoutMs()) {
            return CompletableFuture.failedFuture(new InvalidTxnTimeoutException(
                    "transaction.timeout.ms must be from 1 to the broker's transaction.max.timeout.ms of %d."
                            .formatted(config.maxTimeoutMs())));
        }
        var operation =
                new InitProducerOperation(markers, config.maxIds(), store.stateBudget(), id, timeoutMs, current);
        return FunctionCommand.submit(store, WritePriority.ESSENTIAL, () -> markers.maxBytes(id), operation::decide)
                .thenCompose(next -> next.isEnding()
                        ? outcomes.send(id).thenCompose(applied -> initProducer(id, timeoutMs, current))
                        : completedFuture(next.producer()));
    }

    /** Adds partitions to the producer's transaction, and begins the transaction if none is open. */
    public CompletableFuture<?> addPartitions(TransactionalSender txnSender, Collection<Partition> partitions) {
        return add(
                txnSender, partitions.stream().map(Partition::id).collect(Collectors.toCollection(LinkedHashSet::new)));
    }

    /** Lets the producer's transaction commit offsets for any group, and begins the transaction if none is open. */
    public CompletableFuture<?> addOffsets(TransactionalSender txnSender) {
        return add(txnSender, Set.of(TransactionContents.OFFSETS));
    }

    private CompletableFuture<?> add(TransactionalSender txnSender, Set<QueueId> partitions) {
        return join(txnSender, partitions.size(), frame -> {
            verifier.add(frame, txnSender, partitions);
            return txnSender;
        });
    }

    private CompletableFuture<Encoder> enlist(Decoder call) {
        TransactionalSender txnSender = TransactionalSender.read(call);
        List<QueueId> partitions = call.getList(QueueId::read);
        return join(
                txnSender,
                partitions.size(),
                frame -> TransactionRef.of(verifier.enlist(frame, txnSender, partitions))
                        .write(new Encoder()));
    }

    private <T> CompletableFuture<T> join(
            TransactionalSender txnSender, int partitionCount, Function<FrameBuilder, T> decide) {
        if (MarkerWriter.maxBytes(txnSender.transactionalId(), partitionCount) > store.maxEntryBytes()) {
            return CompletableFuture.failedFuture(TransactionVerifier.tooManyPartitions());
        }
        int maxBytes = TransactionMetadata.maxEntryBytes(txnSender.transactionalId())
                + partitionCount * TransactionLog.JOINED_ENTRY_BYTES;
        return FunctionCommand.submitQuick(store, WritePriority.ESSENTIAL, () -> maxBytes, decide);
    }

    /** The answer waits for a frame to commit, so that a deposed coordinator cannot disown a transaction that it has not heard of. */
    private CompletableFuture<Encoder> confirm(Decoder call) {
        TransactionRef asked = TransactionRef.read(call);
        QueueId shard = TransactionContents.shard(call.getInt());
        return FunctionCommand.submit(store, 0, frame -> {
            frame.requireFlush();
            boolean isPending = asked.compareWith(log.appended().find(asked.id())) == 0
                    && log.appended().includes(asked.producer().id(), shard);
            return new Encoder().putByte(isPending ? 1 : 0);
        });
    }

    /** Commits or aborts. Completes, when consumers can see the outcome, with the identity for the next transaction. */
    public CompletableFuture<ProducerIdentity> end(TransactionalSender txnSender, boolean commit) {
        return new EndTransactionOperation(services, outcomes, txnSender, commit).run();
    }

    /**
     * Aborts a transactional id's open transaction on this shard alone, and forgets the id. Its producer is refused from then on, and the next one gets a new producer
     * id. Completes with whether a transaction was open.
     */
    public CompletableFuture<Boolean> forget(String id) {
        return FunctionCommand.submit(
                store,
                WritePriority.ESSENTIAL,
                () -> markers.maxBytes(id) + TransactionMetadata.maxEntryBytes(id),
                frame -> {
                    TransactionMetadata transaction = log.appended().find(id);
                    if (transaction == null) {
                        return false;
                    }
                    boolean wasOpen = transaction.isOpen();
                    if (wasOpen) {
                        transaction = markers.endHere(frame, transaction, /* commit= */ false, /* newEpoch= */ true);
                        log.put(frame, transaction);
                    }
                    log.put(frame, transaction.ended(TransactionMetadata.State.EXPIRED, frame.appendTimeMs()));
                    return wasOpen;
                });
    }

    /** A live view, in no order. */
    public Collection<TransactionMetadata> all() {
        return Collections.unmodifiableCollection(log.committed().all());
    }

    public CompletableFuture<Description> describe(String id) {
        return FunctionCommand.submit(store, 0, frame -> {
            TransactionMetadata transaction = log.appended().find(id);
            if (transaction == null) {
                throw Errors.TRANSACTIONAL_ID_NOT_FOUND.exception();
            }
            TransactionContents contents =
                    log.appended().contentsOf(transaction.producer().id());
            return new Description(
                    transaction,
                    Stream.ofNullable(contents)
                            .flatMap(open -> open.partitions().stream())
                            .map(each -> markers.topics().find(each.topic(), each.partition()))
                            .filter(Objects::nonNull)
                            .toList());
        });
    }

    /** Whether a committed {@link EntryKind#STAGED} entry still waits for its transaction's outcome. */
    public boolean isStaged(Entry entry) {
        return log.committed().isStaged(entry.bodyPosition());
    }
}
