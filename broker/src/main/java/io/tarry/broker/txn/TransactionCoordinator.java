package io.tarry.broker.txn;

import io.tarry.broker.config.TopicSettings;
import io.tarry.broker.config.TransactionsConfig;
import io.tarry.broker.producer.ProducerIds;
import io.tarry.broker.topic.Partition;
import io.tarry.broker.topic.Topics;
import io.tarry.scheduler.Scheduler;
import io.tarry.store.Store;
import io.tarry.store.command.FunctionCommand;
import io.tarry.store.env.Clock;
import io.tarry.store.folder.WritePriority;
import io.tarry.store.log.format.Entry;
import io.tarry.store.log.format.EntryKind;
import io.tarry.store.log.format.QueueId;
import io.tarry.store.memory.StateBudget;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.errors.InvalidRequestException;
import org.apache.kafka.common.errors.InvalidTxnTimeoutException;
import org.apache.kafka.common.protocol.Errors;

/**
 * Coordinates the transactions of one broker. A future fails with an {@link ApiException} if its request is refused.
 * Thread-safe.
 */
public final class TransactionCoordinator {
    private final Store store;
    private final Scheduler scheduler;
    private final Executor readers;
    private final TransactionsConfig config;
    private final TransactionLog log = new TransactionLog(this::appended);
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
            Clock clock,
            TransactionsConfig config) {
        this.store = store;
        this.scheduler = scheduler;
        this.readers = readers;
        this.config = config;
        markers = new MarkerWriter(log, topics, settings, producerIds);
        verifier = new TransactionVerifier(
                log, store.maxEntryBytes(), scheduler.cancelBacklog().maxWriteBytes(), store.stateBudget());
        store.stateBudget()
                .register(StateBudget.Kind.TRANSACTIONS, () -> log.appended().heapBytes());
        timeouts = new TransactionTimeouts(store, store, markers, clock, config);
        store.addStateMachine(log);
    }

    private void appended(TransactionMetadata transaction) {
        timeouts.note(transaction);
    }

    /** Begins to enforce time-outs. The store must have started. */
    public void start() {
        store.run("transactions", timeouts);
        store.whenLeading(timeouts::wake);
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
        return FunctionCommand.submit(store, WritePriority.ESSENTIAL, () -> markers.maxBytes(id), operation::decide);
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
        if (MarkerWriter.maxBytes(txnSender.transactionalId(), partitions.size()) > store.maxEntryBytes()) {
            return CompletableFuture.failedFuture(TransactionVerifier.tooManyPartitions());
        }
        int maxBytes = TransactionMetadata.maxEntryBytes(txnSender.transactionalId())
                + partitions.size() * TransactionLog.JOINED_ENTRY_BYTES;
        return FunctionCommand.submitQuick(store, WritePriority.ESSENTIAL, () -> maxBytes, frame -> {
            verifier.add(frame, txnSender, partitions);
            return txnSender;
        });
    }

    /** Commits or aborts. Completes, when consumers can see the outcome, with the identity for the next transaction. */
    public CompletableFuture<ProducerIdentity> end(TransactionalSender txnSender, boolean commit) {
        return new EndTransactionOperation(store, store, markers, scheduler, readers, txnSender, commit).run();
    }

    /**
     * Aborts a transactional id's open transaction, and forgets the id. Its producer is refused from then on, and the next one gets a new producer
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
                        transaction = markers.end(frame, transaction, /* commit= */ false, /* newEpoch= */ true);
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
