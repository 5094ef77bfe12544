package io.tarry.broker.txn;

import io.tarry.broker.topic.Partition;
import io.tarry.scheduler.Scheduler;
import io.tarry.scheduler.accept.CancelBacklog;
import io.tarry.scheduler.accept.IdStates;
import io.tarry.scheduler.accept.TimerBatch;
import io.tarry.scheduler.entry.TimerEntry;
import io.tarry.store.command.FunctionCommand;
import io.tarry.store.command.WriteErrors;
import io.tarry.store.command.WriteQueue;
import io.tarry.store.command.WriteRefusal;
import io.tarry.store.file.DamagedFileException;
import io.tarry.store.file.MappingLease;
import io.tarry.store.folder.WritePriority;
import io.tarry.store.log.format.FrameBuilder;
import io.tarry.store.log.format.QueueId;
import io.tarry.store.queue.StoreReader;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.errors.InvalidTxnStateException;
import org.apache.kafka.common.errors.ProducerFencedException;
import org.apache.kafka.common.errors.TransactionAbortableException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One request to commit or abort a transaction. Most requests need a single command on the writer thread. If a commit
 * finds staged timers, a reader thread loads them, and then a second command repeats all checks and commits.
 */
record EndTransactionOperation(
        WriteQueue writes,
        StoreReader store,
        MarkerWriter markers,
        Scheduler scheduler,
        Executor readers,
        TransactionalSender txnSender,
        boolean commit) {
    private static final Logger LOG = LoggerFactory.getLogger(EndTransactionOperation.class);

    /**
     * A commit whose timers and cancels take up to this size is accepted even when the disk is full, so that a few
     * cancels can still commit.
     */
    private static final int ESSENTIAL_TIMER_BYTES = 256 * 1024;

    /**
     * The result of one command: the producer's identity, and the staged timers that must be loaded before the
     * transaction can commit. An empty list means that the request is done.
     */
    private record Attempt(ProducerIdentity producer, List<StagedTimers> toLoad) {}

    /**
     * The staged entries and their records. {@link #NOTHING} before loading, or if cleaning has removed any of the
     * entries.
     */
    private record Loaded(
            List<StagedTimers> staged, List<ByteBuffer> records, long idBytes, List<TimerEntry> conditional) {
        static final Loaded NOTHING = new Loaded(List.of(), List.of(), 0, List.of());

        int timerBytes() {
            return staged.stream().mapToInt(StagedTimers::timerBytes).sum();
        }
    }

    /** Completes with the identity for the producer's next transaction. */
    CompletableFuture<ProducerIdentity> run() {
        return attempt(Loaded.NOTHING, null).thenCompose(this::proceed);
    }

    private CompletableFuture<ProducerIdentity> proceed(Attempt result) {
        if (result.toLoad().isEmpty()) {
            return CompletableFuture.completedFuture(result.producer());
        }
        var lease = new MappingLease();
        CompletableFuture<Loaded> loading;
        try {
            loading = CompletableFuture.supplyAsync(() -> load(result.toLoad(), lease), readers);
        } catch (RejectedExecutionException e) {
            throw WriteErrors.refused(WriteRefusal.STOPPED);
        }
        return loading.thenCompose(this::attemptWhenAdmitted)
                .whenComplete((next, failure) -> lease.close())
                .thenCompose(this::proceed);
    }

    private CompletableFuture<Attempt> attemptWhenAdmitted(Loaded loaded) {
        if (loaded.idBytes() == 0) {
            return attempt(loaded, null);
        }
        CancelBacklog backlog = scheduler.cancelBacklog();
        if (loaded.idBytes() > backlog.maxWriteBytes()) {
            throw new TransactionAbortableException(TransactionVerifier.tooManyIds(backlog.maxWriteBytes()));
        }
        return backlog.admit(loaded.idBytes(), () -> {})
                .thenCompose(admitted -> attemptAfterLookup(loaded))
                .whenComplete((result, failure) -> backlog.release(loaded.idBytes()));
    }

    /** A transaction's conditions are decided at its commit, so their ids are looked up now. */
    private CompletableFuture<Attempt> attemptAfterLookup(Loaded loaded) {
        return loaded.conditional().isEmpty()
                ? attempt(loaded, null)
                : scheduler.withIdStates(loaded.conditional(), states -> attempt(loaded, states));
    }

    private CompletableFuture<Attempt> attempt(Loaded loaded, @Nullable IdStates states) {
        int timerBytes = loaded.timerBytes();
        return FunctionCommand.submitQuick(
                writes,
                timerBytes <= ESSENTIAL_TIMER_BYTES ? WritePriority.ESSENTIAL : WritePriority.RELEASE,
                () -> markers.maxBytes(txnSender.transactionalId()) + timerBytes,
                frame -> decide(frame, loaded, states));
    }

    private Attempt decide(FrameBuilder frame, Loaded loaded, @Nullable IdStates states) {
        TransactionTable table = markers.log().appended();
        TransactionMetadata known = table.find(txnSender.transactionalId());
        if (known != null && isRepeatOfTheEndOf(known)) {
            if (commit != (known.state() == TransactionMetadata.State.COMMITTED)) {
                throw invalid(known);
            }
            return new Attempt(known.producer(), List.of());
        }
        TransactionMetadata transaction =
                TransactionVerifier.requireOwner(table, txnSender, ProducerFencedException::new);
        // With transaction protocol V2, a producer may abort without knowing whether any of its writes arrived, so the
        // transaction need not be open.
        if (!transaction.isOpen() && (commit || !txnSender.transactionV2())) {
            throw invalid(transaction);
        }
        TransactionContents contents = table.contentsOf(txnSender.producer().id());
        if (commit && contents != null) {
            if (!contents.staged().equals(loaded.staged()) || (states != null && !scheduler.bringUpToDate(states))) {
                return new Attempt(transaction.producer(), List.copyOf(contents.staged()));
            }
            schedule(frame, loaded, states);
        }
        TransactionMetadata ended = markers.end(frame, transaction, commit, /* newEpoch= */ txnSender.transactionV2());
        markers.log().put(frame, ended);
        return new Attempt(ended.producer(), List.of());
    }

    private boolean isRepeatOfTheEndOf(TransactionMetadata known) {
        boolean ended = known.state() == TransactionMetadata.State.COMMITTED
                || known.state() == TransactionMetadata.State.ABORTED;
        return ended
                && txnSender.producer().id() >= 0
                && txnSender.producer().equals(txnSender.transactionV2() ? known.predecessor() : known.producer());
    }

    private ApiException invalid(TransactionMetadata transaction) {
        return new InvalidTxnStateException("The transaction is in state %s, so it cannot %s."
                .formatted(transaction.state().kafkaName(), commit ? "commit" : "abort"));
    }

    private void schedule(FrameBuilder frame, Loaded loaded, @Nullable IdStates states) {
        for (int i = 0; i < loaded.staged().size(); i++) {
            QueueId id = loaded.staged().get(i).partition();
            Partition partition = markers.topics().find(id.topic(), id.partition());
            if (partition != null && partition.acceptsWrites()) {
                scheduler.schedule(
                        frame, id.topic(), TimerBatch.of(loaded.records().get(i)), states);
            }
        }
    }

    /**
     * Loads the staged records. Verifying their checksums also brings their pages into memory, so the writer thread
     * does not wait for the disk.
     */
    private Loaded load(List<StagedTimers> staged, MappingLease lease) {
        var records = new ArrayList<ByteBuffer>(staged.size());
        try {
            for (StagedTimers each : staged) {
                ByteBuffer loaded = each.load(store.log(), lease);
                if (loaded == null && markers.log().committed().isStaged(each.position())) {
                    throw store.log().damageAt(each.position());
                } else if (loaded == null) {
                    return Loaded.NOTHING; // The transaction has ended in the meantime, as the next attempt will find.
                }
                records.add(loaded);
            }
        } catch (DamagedFileException e) {
            LOG.error("A transaction cannot commit: {}. {}", e.getMessage(), store.repairAdvice());
            throw new TransactionAbortableException(
                    "The transaction's delayed records are damaged on the broker's disk. Abort it, and send them again.");
        }
        return new Loaded(
                staged,
                records,
                records.stream().mapToLong(TimerBatch::idBytesOf).sum(),
                records.stream()
                        .flatMap(each -> TimerBatch.conditionalTimersOf(each).stream())
                        .toList());
    }
}
