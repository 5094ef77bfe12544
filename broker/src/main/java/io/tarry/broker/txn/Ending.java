package io.tarry.broker.txn;

import io.tarry.broker.topic.Partition;
import io.tarry.scheduler.HeldRecords;
import io.tarry.scheduler.IdBacklog;
import io.tarry.scheduler.Scheduler;
import io.tarry.store.Decision;
import io.tarry.store.Priority;
import io.tarry.store.Refusal;
import io.tarry.store.WriteErrors;
import io.tarry.store.WriteQueue;
import io.tarry.store.file.DamagedFileException;
import io.tarry.store.file.Lease;
import io.tarry.store.log.FrameBuilder;
import io.tarry.store.queue.QueueId;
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
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One request to commit or abort. Most take one turn on the writer thread. A commit that finds staged records has a
 * reader thread fetch them, and then takes another turn, in which everything is checked again.
 */
record Ending(
        WriteQueue writes,
        StoreReader store,
        Outcomes outcomes,
        Scheduler scheduler,
        Executor readers,
        Claim claim,
        boolean commit) {
    private static final Logger LOG = LoggerFactory.getLogger(Ending.class);

    /** A commit up to this size, as of a few cancels, goes through on a full disk too. */
    private static final int ESSENTIAL_TIMER_BYTES = 256 * 1024;

    /** Either who the producer now is, or what must be read before the transaction can commit. */
    private record Turn(ProducerIdentity producer, List<Staged> toLoad) {}

    /** The records of each staged entry, or none if cleaning has dropped any of those. */
    private record Loaded(List<Staged> staged, List<ByteBuffer> records, long idBytes) {
        static final Loaded NOTHING = new Loaded(List.of(), List.of(), 0);

        int timerBytes() {
            return staged.stream().mapToInt(Staged::timerBytes).sum();
        }
    }

    /** Completes with the identity for the producer's next transaction. */
    CompletableFuture<ProducerIdentity> run() {
        return takeTurn(Loaded.NOTHING).thenCompose(this::goOn);
    }

    private CompletableFuture<ProducerIdentity> goOn(Turn turn) {
        if (turn.toLoad().isEmpty()) {
            return CompletableFuture.completedFuture(turn.producer());
        }
        var lease = new Lease();
        CompletableFuture<Loaded> loading;
        try {
            loading = CompletableFuture.supplyAsync(() -> load(turn.toLoad(), lease), readers);
        } catch (RejectedExecutionException e) {
            throw WriteErrors.refused(Refusal.STOPPED);
        }
        return loading.thenCompose(this::takeTurnWhenAdmitted)
                .whenComplete((next, failure) -> lease.close())
                .thenCompose(this::goOn);
    }

    private CompletableFuture<Turn> takeTurnWhenAdmitted(Loaded loaded) {
        if (loaded.idBytes() == 0) {
            return takeTurn(loaded);
        }
        IdBacklog backlog = scheduler.idBacklog();
        if (loaded.idBytes() > backlog.maxWriteBytes()) {
            throw new TransactionAbortableException(Admission.tooManyIds(backlog.maxWriteBytes()));
        }
        return backlog.admit(loaded.idBytes(), () -> {})
                .thenCompose(admitted -> takeTurn(loaded))
                .whenComplete((turn, failure) -> backlog.release(loaded.idBytes()));
    }

    private CompletableFuture<Turn> takeTurn(Loaded loaded) {
        int timerBytes = loaded.timerBytes();
        return Decision.submitQuick(
                writes,
                timerBytes <= ESSENTIAL_TIMER_BYTES ? Priority.ESSENTIAL : Priority.RELEASE,
                () -> outcomes.maxBytes(claim.transactionalId()) + timerBytes,
                frame -> decide(frame, loaded));
    }

    private Turn decide(FrameBuilder frame, Loaded loaded) {
        Ledger ledger = outcomes.log().appended();
        Transaction known = ledger.find(claim.transactionalId());
        if (known != null && isRepeatOfTheEndOf(known)) {
            if (commit != (known.state() == Transaction.State.COMMITTED)) {
                throw invalid(known);
            }
            return new Turn(known.producer(), List.of());
        }
        Transaction transaction = Admission.holder(ledger, claim, ProducerFencedException::new);
        // A producer of the second version may abort without knowing whether any of its writes has arrived.
        if (!transaction.isOpen() && (commit || !claim.secondVersion())) {
            throw invalid(transaction);
        }
        Contents contents = ledger.contentsOf(claim.producer().id());
        if (commit && contents != null) {
            if (!contents.staged().equals(loaded.staged())) {
                return new Turn(transaction.producer(), List.copyOf(contents.staged()));
            }
            schedule(frame, loaded);
        }
        Transaction ended = outcomes.end(frame, transaction, commit, /* newEpoch= */ claim.secondVersion());
        outcomes.log().put(frame, ended);
        return new Turn(ended.producer(), List.of());
    }

    private boolean isRepeatOfTheEndOf(Transaction known) {
        boolean ended = known.state() == Transaction.State.COMMITTED || known.state() == Transaction.State.ABORTED;
        return ended
                && claim.producer().id() >= 0
                && claim.producer().equals(claim.secondVersion() ? known.predecessor() : known.producer());
    }

    private ApiException invalid(Transaction transaction) {
        return new InvalidTxnStateException("The transaction is in state %s, so it cannot %s."
                .formatted(transaction.state().kafkaName(), commit ? "commit" : "abort"));
    }

    private void schedule(FrameBuilder frame, Loaded loaded) {
        for (int i = 0; i < loaded.staged().size(); i++) {
            QueueId id = loaded.staged().get(i).partition();
            Partition partition = outcomes.topics().find(id.topic(), id.partition());
            if (partition != null && partition.acceptsWrites()) {
                scheduler.hold(frame, HeldRecords.of(loaded.records().get(i)));
            }
        }
    }

    /** Checking the records also brings their pages into memory, so the writer does not wait for the disk. */
    private Loaded load(List<Staged> staged, Lease lease) {
        var records = new ArrayList<ByteBuffer>(staged.size());
        try {
            for (Staged each : staged) {
                ByteBuffer loaded = each.load(store.log(), lease);
                if (loaded == null && outcomes.log().committed().isStaged(each.position())) {
                    throw store.log().damageAt(each.position());
                } else if (loaded == null) {
                    return Loaded.NOTHING; // The transaction has ended meanwhile, as the next turn will find.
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
                records.stream().mapToLong(HeldRecords::idBytesOf).sum());
    }
}
