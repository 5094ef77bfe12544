package io.tarry.broker.produce;

import static java.util.Objects.requireNonNull;

import io.tarry.broker.topic.Partition;
import io.tarry.broker.txn.TransactionCoordinator;
import io.tarry.broker.txn.TransactionParticipant;
import io.tarry.broker.txn.TransactionVerifier;
import io.tarry.broker.txn.TransactionalId;
import io.tarry.broker.txn.TransactionalSender;
import io.tarry.scheduler.Scheduler;
import io.tarry.scheduler.accept.TimerBatch;
import io.tarry.scheduler.entry.TimerEntry;
import io.tarry.scheduler.header.DelayContext;
import io.tarry.scheduler.header.DelayRules;
import io.tarry.scheduler.rule.Series;
import io.tarry.store.command.WriteCommand;
import io.tarry.store.command.WriteQueue;
import io.tarry.store.env.Clock;
import io.tarry.store.key.KeyIndex;
import io.tarry.store.log.format.QueueId;
import io.tarry.store.memory.HeapLimits;
import io.tarry.store.record.Batch;
import io.tarry.store.record.Decompressor;
import io.tarry.store.record.DecompressorPool;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.errors.TransactionalIdAuthorizationException;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.record.internal.CompressionType;
import org.jspecify.annotations.Nullable;

/** Validates producers' batches and submits them to the writer. Thread-safe. */
public final class BatchAppender {
    private static final CompletableFuture<?> QUEUED = CompletableFuture.completedFuture(null);

    private final WriteQueue writes;
    private final Scheduler scheduler;
    private final TransactionVerifier verifier;
    private final @Nullable TransactionParticipant participant;
    private final KeyIndex keyIndex;
    private final AppendLimits limits;
    private final DecompressorPool decompressors;
    private final DelayRules delayRules;
    private final Clock clock;
    private final RewriteMemory memory;
    private final ProduceCounters counters;
    private final int maxInflatedBytes;

    public BatchAppender(
            WriteQueue writes,
            Scheduler scheduler,
            TransactionCoordinator transactions,
            KeyIndex keyIndex,
            AppendLimits limits,
            DecompressorPool decompressors,
            RewriteMemory memory,
            ProduceCounters counters,
            HeapLimits heap,
            DelayRules delayRules,
            Clock clock) {
        this.limits = limits;
        this.writes = writes;
        this.scheduler = scheduler;
        this.verifier = transactions.verifier();
        this.participant = transactions.participant();
        this.keyIndex = keyIndex;
        this.decompressors = decompressors;
        this.delayRules = delayRules;
        this.memory = memory;
        this.counters = counters;
        this.maxInflatedBytes = (int) Math.min(heap.inflatedBatchBytes(), Integer.MAX_VALUE);
        this.clock = clock;
    }

    /**
     * Validates a batch on the calling thread. The result must be either submitted or discarded.
     *
     * @param batch exactly one batch. The buffer may be modified, and must stay valid until the listener is called.
     * @param txnId null if the request names no transactional id
     * @throws ApiException if the batch is refused
     * @throws ValidationBudget.NeedsWorkerException if the batch exceeds an event loop's budget, and must be validated
     *     on a worker thread
     */
    public AppendCommand prepare(
            Partition partition,
            ByteBuffer batch,
            @Nullable TransactionalId txnId,
            ValidationBudget budget,
            AppendCommand.Listener listener) {
        return prepare(partition, batch, txnId, /* imported= */ null, budget, listener);
    }

    /** Like the other {@code prepare}. If the batch is one record of a series that is being imported, {@code imported} is its pending occurrence. */
    public AppendCommand prepare(
            Partition partition,
            ByteBuffer batch,
            @Nullable TransactionalId txnId,
            Series.@Nullable Occurrence imported,
            ValidationBudget budget,
            AppendCommand.Listener listener) {
        return validate(
                partition,
                batch,
                txnId,
                new Reception(clock.wallMs(), imported, /* isFromInbox= */ false),
                budget,
                listener);
    }

    /**
     * Validates a batch that will not be stored, and returns the first timer that it would make. A refusal is thrown as by {@code prepare}, but is
     * neither counted nor logged.
     */
    public Optional<TimerEntry> check(Partition partition, ByteBuffer batch, Series.@Nullable Occurrence imported) {
        var reception = new Reception(clock.wallMs(), imported, /* isFromInbox= */ false);
        var validator = new BatchValidator(partition, batch, reception.atMs());
        validator.validateHeader();
        ValidatedBatch validated = validateRecords(validator, reception, ValidationBudget.forWorker());
        validated.release().run();
        return Optional.ofNullable(validated.timers()).flatMap(TimerBatch::firstTimer);
    }

    /** Starts a write of records from the relay's inbox. */
    public InboxAppend newInboxAppend() {
        return new InboxAppend(this);
    }

    /** When and how a batch reached the broker. {@link DelayContext} explains the fields. */
    record Reception(long atMs, Series.@Nullable Occurrence imported, boolean isFromInbox) {}

    AppendCommand validate(
            Partition partition,
            ByteBuffer batch,
            @Nullable TransactionalId txnId,
            Reception reception,
            ValidationBudget budget,
            AppendCommand.Listener listener) {
        try {
            var validator = new BatchValidator(partition, batch, reception.atMs());
            validator.validateHeader();
            TransactionalSender txnSender = senderOf(batch, txnId);
            ValidatedBatch validated = validateRecords(validator, reception, budget);
            counters.noteNearMisses(partition, validator.headerNames());
            return new AppendCommand(partition, validated, txnSender, scheduler, verifier, keyIndex, limits, listener);
        } catch (ApiException refusal) {
            if (!reception.isFromInbox()) { // The relay counts those, as dead letters.
                counters.noteRefusal(partition, refusal);
            }
            throw refusal;
        }
    }

    private ValidatedBatch validateRecords(BatchValidator validator, Reception reception, ValidationBudget budget) {
        ByteBuffer batch = validator.batch();
        Decompressor decompressor = null;
        try {
            ByteBuffer records;
            if (validator.codec() == CompressionType.NONE) {
                records = batch.slice(Batch.HEADER_BYTES, batch.limit() - Batch.HEADER_BYTES);
                budget.charge(records.limit());
            } else {
                decompressor = decompressors.borrow();
                records = budget.inflate(
                        decompressor, batch, validator.partition().maxBatchBytes(), maxInflatedBytes);
            }
            validator.validateRecords(records);
            return contentOf(validator, records, reception, budget);
        } finally {
            if (decompressor != null) {
                decompressors.giveBack(decompressor);
            }
        }
    }

    private static @Nullable TransactionalSender senderOf(ByteBuffer batch, @Nullable TransactionalId txnId) {
        if (!Batch.isTransactional(batch, 0)) {
            return null;
        }
        if (txnId == null) {
            throw new TransactionalIdAuthorizationException(
                    "A request with a transactional batch must name its transactional id.");
        }
        return txnId.sentBy(Batch.producerId(batch, 0), Batch.producerEpoch(batch, 0));
    }

    /** Decides what a valid batch puts in the log. This is where a delay header takes effect. */
    private ValidatedBatch contentOf(
            BatchValidator validator, ByteBuffer records, Reception reception, ValidationBudget budget) {
        if (validator.hasDelayHeaders()) {
            var context = new DelayContext(
                    delayRules,
                    validator.policy().defaultDelayMs(),
                    validator.nowMs(),
                    scheduler.allowsSchedules(),
                    !validator.partition().topic().definition().placement().isSpread(),
                    reception.imported(),
                    reception.isFromInbox());
            var split = new DelayedBatchSplit(validator, records, context);
            return onHeap(records, split.expectedBytes(), budget, split::split);
        }
        if (validator.needsReencoding()) {
            return onHeap(records, records.limit(), budget, new BatchReencoder(validator, records)::reencode);
        }
        return validator.asSent();
    }

    /**
     * Rewrites a batch on the heap, within the {@link RewriteMemory} limit. {@code build} receives the action that
     * releases the reserved memory.
     */
    private ValidatedBatch onHeap(
            ByteBuffer records, long expectedBytes, ValidationBudget budget, Function<Runnable, ValidatedBatch> build) {
        budget.chargeForRewrite(records.limit());
        Runnable release = memory.take(expectedBytes);
        try {
            return build.apply(release);
        } catch (RuntimeException e) {
            release.run();
            throw e;
        }
    }

    /**
     * Submits one request's appends to the writer, in order.
     *
     * <p>A request with cancels or timer ids may first have to wait for room in the cancel backlog, and one with conditions waits for its ids to be looked up. A transaction's first write to a partition that
     * is not on shard 0 waits for the coordinator. The result
     * completes when the request has been handed to the writer. The caller must submit nothing else from the same
     * connection until then, or the later request could be appended first.
     */
    public CompletableFuture<?> submit(List<AppendCommand> request) {
        if (participant == null) {
            return submit(request, request);
        }
        var missing = new HashMap<TransactionalSender, Set<QueueId>>(0);
        request.forEach(command -> command.collectEnlistments(requireNonNull(participant), missing));
        return missing.isEmpty() ? submit(request, request) : submitAfterEnlisting(participant, request, missing);
    }

    private CompletableFuture<?> submitAfterEnlisting(
            TransactionParticipant shard, List<AppendCommand> request, Map<TransactionalSender, Set<QueueId>> missing) {
        return CompletableFuture.allOf(missing.entrySet().stream()
                        .map(each -> shard.enlist(each.getKey(), each.getValue()))
                        .toArray(CompletableFuture<?>[]::new))
                .handle((enlisted, failure) -> Optional.ofNullable(failure))
                .thenCompose(failure -> {
                    failure.ifPresent(refusal -> abandon(request, refusal));
                    CompletableFuture<?> queued = failure.isPresent() ? QUEUED : submit(request, request);
                    return queued;
                });
    }

    private static void abandon(List<AppendCommand> request, Throwable failure) {
        request.forEach(command -> command.abandon(Errors.maybeUnwrapException(failure)));
    }

    /** Like the other {@code submit}, but gives the writer {@code commands}, which stand for the request's appends. */
    CompletableFuture<?> submit(List<AppendCommand> request, List<? extends WriteCommand> commands) {
        long idBytes = 0;
        boolean needsLookup = false;
        for (int i = 0; i < request.size(); i++) {
            idBytes += request.get(i).idBytes();
            needsLookup |= request.get(i).needsLookup();
        }
        if (needsLookup) {
            return scheduler
                    .cancelBacklog()
                    .admit(idBytes, () -> request.forEach(AppendCommand::admitted))
                    .thenCompose(admitted -> submitAfterLookup(request, commands));
        }
        if (idBytes == 0) {
            writes.submitAll(commands);
            return QUEUED;
        }
        return scheduler.cancelBacklog().admit(idBytes, () -> {
            request.forEach(AppendCommand::admitted);
            writes.submitAll(commands);
        });
    }

    private CompletableFuture<?> submitAfterLookup(List<AppendCommand> request, List<? extends WriteCommand> commands) {
        var submitted = new CompletableFuture<Boolean>();
        List<TimerEntry> conditional = request.stream()
                .flatMap(command -> command.conditionalTimers().stream())
                .toList();
        var unused = scheduler
                .withIdStates(conditional, states -> {
                    var decided = CompletableFuture.allOf(request.stream()
                            .map(command -> command.useStates(states))
                            .toArray(CompletableFuture<?>[]::new));
                    writes.submitAll(commands);
                    submitted.complete(true);
                    return decided;
                })
                .exceptionally(failure -> {
                    abandon(request, failure);
                    submitted.complete(false);
                    return null;
                });
        return submitted;
    }
}
