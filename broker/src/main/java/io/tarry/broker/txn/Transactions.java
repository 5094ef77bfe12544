package io.tarry.broker.txn;

import io.tarry.broker.config.TopicSettings;
import io.tarry.broker.config.TransactionsConfig;
import io.tarry.broker.producer.ProducerIds;
import io.tarry.broker.topic.Partition;
import io.tarry.broker.topic.Topics;
import io.tarry.scheduler.Scheduler;
import io.tarry.store.Decision;
import io.tarry.store.Priority;
import io.tarry.store.Store;
import io.tarry.store.env.Clock;
import io.tarry.store.log.Entry;
import io.tarry.store.log.EntryKind;
import io.tarry.store.memory.StateBudget;
import io.tarry.store.queue.QueueId;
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

/** The transactions of one broker. A future fails with an {@link ApiException} if its request is refused. Thread-safe. */
public final class Transactions {
    private final Store store;
    private final Scheduler scheduler;
    private final Executor readers;
    private final TransactionsConfig config;
    private final TransactionLog log = new TransactionLog(this::appended);
    private final Outcomes outcomes;
    private final Admission admission;
    private final Reaper reaper;

    /** A transactional id, and the partitions of its open transaction. */
    public record Description(Transaction transaction, List<Partition> partitions) {}

    /** Registers with a store that has not started yet. */
    public Transactions(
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
        outcomes = new Outcomes(log, topics, settings, producerIds);
        admission =
                new Admission(log, store.maxEntryBytes(), scheduler.idBacklog().maxWriteBytes(), store.stateBudget());
        store.stateBudget()
                .register(StateBudget.Kind.TRANSACTIONS, () -> log.appended().heapBytes());
        reaper = new Reaper(store, store, outcomes, clock, config);
        store.addStateMachine(log);
    }

    private void appended(Transaction transaction) {
        reaper.note(transaction);
    }

    /** Begins to enforce time-outs. The store must have started. */
    public void start() {
        store.run("transactions", reaper);
        store.whenLeading(reaper::wake);
    }

    public Admission admission() {
        return admission;
    }

    /**
     * Gives the id to a producer, and completes once that is on disk.
     *
     * @param current who the producer was so far, if it only wants a new epoch, and otherwise {@link ProducerIdentity#NONE}
     */
    public CompletableFuture<ProducerIdentity> initProducer(String id, int timeoutMs, ProducerIdentity current) {
        if (id.isEmpty() || id.length() > Transaction.MAX_ID_CHARS) {
            return CompletableFuture.failedFuture(new InvalidRequestException(
                    "A transactional id must have from 1 to " + Transaction.MAX_ID_CHARS + " characters."));
        }
        if (timeoutMs <= 0 || timeoutMs > config.maxTimeoutMs()) {
            return CompletableFuture.failedFuture(new InvalidTxnTimeoutException(
                    "transaction.timeout.ms must be from 1 to the broker's transaction.max.timeout.ms of %d."
                            .formatted(config.maxTimeoutMs())));
        }
        var initiation = new Initiation(outcomes, config.maxIds(), store.stateBudget(), id, timeoutMs, current);
        return Decision.submit(store, Priority.ESSENTIAL, () -> outcomes.maxBytes(id), initiation::decide);
    }

    /** Adds partitions to the producer's transaction, which begins if it has not. */
    public CompletableFuture<?> addPartitions(Claim claim, Collection<Partition> partitions) {
        return add(claim, partitions.stream().map(Partition::id).collect(Collectors.toCollection(LinkedHashSet::new)));
    }

    /** Likewise, for the offsets of any group. */
    public CompletableFuture<?> addOffsets(Claim claim) {
        return add(claim, Set.of(Contents.OFFSETS));
    }

    private CompletableFuture<?> add(Claim claim, Set<QueueId> partitions) {
        if (Outcomes.maxBytes(claim.transactionalId(), partitions.size()) > store.maxEntryBytes()) {
            return CompletableFuture.failedFuture(Admission.tooManyPartitions());
        }
        int maxBytes = Transaction.maxEntryBytes(claim.transactionalId())
                + partitions.size() * TransactionLog.JOINED_ENTRY_BYTES;
        return Decision.submitQuick(store, Priority.ESSENTIAL, () -> maxBytes, frame -> {
            admission.add(frame, claim, partitions);
            return claim;
        });
    }

    /** Commits or aborts. Completes, when consumers can see the outcome, with the identity for the next transaction. */
    public CompletableFuture<ProducerIdentity> end(Claim claim, boolean commit) {
        return new Ending(store, store, outcomes, scheduler, readers, claim, commit).run();
    }

    /** A live view, in no order. */
    public Collection<Transaction> all() {
        return Collections.unmodifiableCollection(log.committed().all());
    }

    public CompletableFuture<Description> describe(String id) {
        return Decision.submit(store, 0, frame -> {
            Transaction transaction = log.appended().find(id);
            if (transaction == null) {
                throw Errors.TRANSACTIONAL_ID_NOT_FOUND.exception();
            }
            Contents contents = log.appended().contentsOf(transaction.producer().id());
            return new Description(
                    transaction,
                    Stream.ofNullable(contents)
                            .flatMap(open -> open.partitions().stream())
                            .map(each -> outcomes.topics().find(each.topic(), each.partition()))
                            .filter(Objects::nonNull)
                            .toList());
        });
    }

    /** Whether a committed {@link EntryKind#STAGED} entry still waits for its transaction's outcome. */
    public boolean isStaged(Entry entry) {
        return log.committed().isStaged(entry.bodyPosition());
    }
}
