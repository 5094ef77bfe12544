package io.tarry.broker.txn;

import static java.util.concurrent.CompletableFuture.completedFuture;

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
import java.util.function.Predicate;
import org.apache.kafka.common.errors.KafkaStorageException;
import org.apache.kafka.common.errors.TransactionAbortableException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One write that ends a transaction on this shard. Most need a single command on the writer thread. If a commit finds staged timers, a reader thread
 * loads them, and then a second command repeats all checks and commits.
 *
 * @param isDecided whether the coordinator has already decided the outcome. The write must then succeed in the end, so whatever stands in its way is
 *     reported as a reason to try again.
 */
record OutcomeWrite<T>(Services services, String transactionalId, boolean isDecided, Decision<T> decision) {
    private static final Logger LOG = LoggerFactory.getLogger(OutcomeWrite.class);

    /** A commit whose timers and cancels take up to this size is accepted even when the disk is full, so that a few cancels can still commit. */
    private static final int ESSENTIAL_TIMER_BYTES = 256 * 1024;

    /** What all such writes of one shard use. */
    record Services(
            WriteQueue writes, StoreReader store, MarkerWriter markers, Scheduler scheduler, Executor readers) {}

    /** Checks the request, and adds its entries. */
    interface Decision<T> {
        /**
         * Returns the result, or null if it is to be called again.
         *
         * @param scheduleTimers schedules a transaction's staged timers. It returns false and changes nothing if they have yet to be loaded, and
         *     the decision must then return null.
         */
        @Nullable
        T decide(FrameBuilder frame, Predicate<TransactionContents> scheduleTimers);
    }

    /** The result of one command, or the staged timers that must be loaded before the next. */
    private record Attempt<T>(@Nullable T result, List<StagedTimers> toLoad) {}

    /** The staged entries and their records. {@link #NOTHING} before loading, or if cleaning has removed any of the entries. */
    private record Loaded(
            List<StagedTimers> staged, List<ByteBuffer> records, long idBytes, List<TimerEntry> conditional) {
        static final Loaded NOTHING = new Loaded(List.of(), List.of(), 0, List.of());

        int timerBytes() {
            return staged.stream().mapToInt(StagedTimers::timerBytes).sum();
        }
    }

    CompletableFuture<T> run() {
        return attempt(Loaded.NOTHING, null).thenCompose(this::proceed);
    }

    private CompletableFuture<T> proceed(Attempt<T> last) {
        if (last.result() != null) {
            return completedFuture(last.result());
        }
        var lease = new MappingLease();
        CompletableFuture<Loaded> loading;
        try {
            loading = CompletableFuture.supplyAsync(() -> load(last.toLoad(), lease), services.readers());
        } catch (RejectedExecutionException e) {
            throw WriteErrors.refused(WriteRefusal.STOPPED);
        }
        return loading.thenCompose(this::attemptWhenAdmitted)
                .whenComplete((next, failure) -> lease.close())
                .thenCompose(this::proceed);
    }

    private CompletableFuture<Attempt<T>> attemptWhenAdmitted(Loaded loaded) {
        if (loaded.idBytes() == 0) {
            return attempt(loaded, null);
        }
        CancelBacklog backlog = services.scheduler().cancelBacklog();
        if (loaded.idBytes() > backlog.maxWriteBytes() && !isDecided) {
            throw new TransactionAbortableException(TransactionVerifier.tooManyIds(backlog.maxWriteBytes()));
        }
        return backlog.admit(loaded.idBytes(), () -> {})
                .thenCompose(admitted -> attemptAfterLookup(loaded))
                .whenComplete((result, failure) -> backlog.release(loaded.idBytes()));
    }

    /** A transaction's conditions are decided at its commit, so their ids are looked up now. */
    private CompletableFuture<Attempt<T>> attemptAfterLookup(Loaded loaded) {
        return loaded.conditional().isEmpty()
                ? attempt(loaded, null)
                : services.scheduler().withIdStates(loaded.conditional(), states -> attempt(loaded, states));
    }

    private CompletableFuture<Attempt<T>> attempt(Loaded loaded, @Nullable IdStates states) {
        int timerBytes = loaded.timerBytes();
        return FunctionCommand.submitQuick(
                services.writes(),
                isDecided || timerBytes <= ESSENTIAL_TIMER_BYTES ? WritePriority.ESSENTIAL : WritePriority.RELEASE,
                () -> services.markers().maxBytes(transactionalId) + timerBytes,
                frame -> {
                    var toLoad = new ArrayList<StagedTimers>(0);
                    return new Attempt<>(
                            decision.decide(frame, contents -> {
                                boolean isLoaded = contents.staged().equals(loaded.staged())
                                        && (states == null
                                                || services.scheduler().bringUpToDate(states));
                                if (isLoaded) {
                                    schedule(frame, loaded, states);
                                } else {
                                    toLoad.addAll(contents.staged());
                                }
                                return isLoaded;
                            }),
                            toLoad);
                });
    }

    private void schedule(FrameBuilder frame, Loaded loaded, @Nullable IdStates states) {
        for (int i = 0; i < loaded.staged().size(); i++) {
            QueueId id = loaded.staged().get(i).partition();
            Partition partition = services.markers().topics().find(id.topic(), id.partition());
            if (partition != null && partition.acceptsWrites()) {
                services.scheduler()
                        .schedule(
                                frame,
                                id.topic(),
                                TimerBatch.of(loaded.records().get(i)),
                                states);
            }
        }
    }

    /** Loads the staged records. Verifying their checksums also brings their pages into memory, so the writer thread does not wait for the disk. */
    private Loaded load(List<StagedTimers> staged, MappingLease lease) {
        StoreReader store = services.store();
        var records = new ArrayList<ByteBuffer>(staged.size());
        try {
            for (StagedTimers each : staged) {
                ByteBuffer loaded = each.load(store.log(), lease);
                if (loaded == null && services.markers().log().committed().isStaged(each.position())) {
                    throw store.log().damageAt(each.position());
                } else if (loaded == null) {
                    return Loaded.NOTHING; // The transaction has ended in the meantime, as the next attempt will find.
                }
                records.add(loaded);
            }
        } catch (DamagedFileException e) {
            if (isDecided) {
                throw new KafkaStorageException(
                        "The transaction's delayed records are damaged, and are being repaired: " + e.getMessage());
            }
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
