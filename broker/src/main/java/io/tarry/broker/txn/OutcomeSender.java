package io.tarry.broker.txn;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.tarry.broker.cluster.ShardCall;
import io.tarry.broker.cluster.ShardDirectory;
import io.tarry.store.codec.Encoder;
import io.tarry.store.command.FunctionCommand;
import io.tarry.store.command.LeaderState;
import io.tarry.store.command.WriteQueue;
import io.tarry.store.env.Agent;
import io.tarry.store.env.Clock;
import io.tarry.store.env.Deadline;
import io.tarry.store.folder.WritePriority;
import io.tarry.store.log.format.FrameBuilder;
import io.tarry.store.monitor.ThrottledLog;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.errors.ConcurrentTransactionsException;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * On the coordinator, sends the outcome of each transaction that spans shards until all of them have applied it, and then ends the transaction.
 * There is no vote: each shard checked that it has room for the outcome when it accepted the writes.
 *
 * <p>A commit goes out in two rounds if it cancels or replaces records on other shards. Those shards first schedule its timers and cancels, and only
 * then does any shard write a marker. So nobody sees the commit, and afterwards a record that it has cancelled. Thread-safe.
 *
 * <pre>
 * APPLY_OUTCOME  | transaction | step (1) | new epoch (1) |
 * </pre>
 */
final class OutcomeSender extends Agent {
    private static final Logger LOG = LoggerFactory.getLogger(OutcomeSender.class);

    private static final long RETRY_NS = TimeUnit.MILLISECONDS.toNanos(200);

    /** An outcome that has not got through for this long is logged. */
    private static final long OVERDUE_MS = 10_000;

    /** What a participant is told to do. The ordinal is the code on the wire. */
    enum Step {
        ABORT,
        /** Schedule the timers and cancels of a commit, and write no marker yet. */
        SCHEDULE,
        COMMIT
    }

    private record Decided(TransactionMetadata transaction, List<Integer> shards, List<Integer> shardsWithIds) {}

    private final WriteQueue writes;
    private final LeaderState leadership;
    private final MarkerWriter markers;
    private final ShardDirectory directory;
    private final Clock clock;
    private final ThrottledLog failures;

    /** The attempt in progress for each transactional id. */
    private final Map<String, CompletableFuture<Boolean>> attempts = new ConcurrentHashMap<>();

    private volatile boolean isPolling;
    private final Deadline holdEnd;

    OutcomeSender(
            WriteQueue writes, LeaderState leadership, MarkerWriter markers, ShardDirectory directory, Clock clock) {
        this.writes = writes;
        this.leadership = leadership;
        this.markers = markers;
        this.directory = directory;
        this.clock = clock;
        failures = new ThrottledLog(LOG, clock::monotonicNs);
        holdEnd = new Deadline(clock);
    }

    /** Starts to look for outcomes that no request is sending. After the first call that goes on for good, so a later one costs nothing. */
    void ensurePolling() {
        if (!isPolling) {
            isPolling = true;
            wake();
        }
    }

    @Override
    public long work() {
        if (!leadership.isLeading()) {
            return IDLE;
        }
        for (String id : markers.log().committed().endingIds()) {
            isPolling = true;
            var unused = send(id);
        }
        return isPolling ? RETRY_NS : IDLE;
    }

    /**
     * Makes one attempt to send an id's decided outcome, or joins the attempt in progress. It completes when every shard has applied the outcome,
     * and the write that ends the transaction is queued. Otherwise it fails with a retriable error, and the attempts go on in the background.
     */
    CompletableFuture<?> send(String id) {
        var attempt = new CompletableFuture<Boolean>();
        CompletableFuture<Boolean> running = attempts.putIfAbsent(id, attempt);
        if (running != null) {
            return running;
        }
        var found = new AtomicReference<Decided>();
        var unused = writes.onWriter(() -> found.set(find(id)))
                .thenCompose(read ->
                        found.get() == null ? completedFuture(true) : sendAndEnd(requireNonNull(found.get()), attempt))
                .whenComplete((ended, failure) -> {
                    attempts.remove(id, attempt);
                    if (failure == null) {
                        attempt.complete(true);
                    } else {
                        attempt.completeExceptionally(explain(found.get(), Errors.maybeUnwrapException(failure)));
                    }
                });
        return attempt;
    }

    /** Only a decision that has committed may be sent. */
    private @Nullable Decided find(String id) {
        TransactionTable table = markers.log().committed();
        TransactionMetadata transaction = table.find(id);
        if (transaction == null || !transaction.isEnding()) {
            return null;
        }
        TransactionContents contents =
                requireNonNull(table.contentsOf(transaction.producer().id()));
        return new Decided(transaction, contents.otherShards(), contents.otherShardsWithIds());
    }

    private CompletableFuture<Boolean> sendAndEnd(Decided decided, CompletableFuture<Boolean> applied) {
        TransactionMetadata transaction = decided.transaction();
        boolean commit = transaction.state() == TransactionMetadata.State.COMMITTING;
        CompletableFuture<?> sent = commit && !decided.shardsWithIds().isEmpty()
                ? commitCancelsFirst(decided)
                : callAll(decided.shards(), transaction, commit ? Step.COMMIT : Step.ABORT);
        return sent.thenCompose(done -> {
            CompletableFuture<Boolean> ended = whileEnding(
                    transaction,
                    frame -> markers.log()
                            .put(frame, markers.ended(frame, transaction, commit, transaction.endsWithNewEpoch())));
            // The producer need not wait for that write. If it is lost, the next leader sends the outcome again, which
            // changes nothing.
            applied.complete(true);
            return ended;
        });
    }

    /** If only one shard has cancels, it can write its markers in the same frame. */
    private CompletableFuture<?> commitCancelsFirst(Decided decided) {
        TransactionMetadata transaction = decided.transaction();
        List<Integer> first = decided.shardsWithIds();
        List<Integer> rest = decided.shards().stream()
                .filter(shard -> first.size() > 1 || !first.contains(shard))
                .toList();
        return callAll(first, transaction, first.size() > 1 ? Step.SCHEDULE : Step.COMMIT)
                .thenCompose(scheduled -> CompletableFuture.allOf(
                        callAll(rest, transaction, Step.COMMIT),
                        whileEnding(
                                transaction,
                                frame -> markers.writeMarkers(
                                        frame, transaction, /* commit= */ true, transaction.endsWithNewEpoch()))));
    }

    @SuppressWarnings("EnumOrdinal")
    private CompletableFuture<?> callAll(List<Integer> shards, TransactionMetadata transaction, Step step) {
        Encoder body = TransactionRef.of(transaction)
                .write(new Encoder())
                .putByte(step.ordinal())
                .putByte(transaction.endsWithNewEpoch() ? 1 : 0);
        return CompletableFuture.allOf(shards.stream()
                .map(shard -> directory.call(shard, ShardCall.APPLY_OUTCOME, body))
                .toArray(CompletableFuture<?>[]::new));
    }

    private CompletableFuture<Boolean> whileEnding(TransactionMetadata transaction, Consumer<FrameBuilder> write) {
        return FunctionCommand.submitQuick(
                writes, WritePriority.ESSENTIAL, () -> markers.maxBytes(transaction.id()), frame -> {
                    if (transaction.equals(markers.log().appended().find(transaction.id()))) {
                        write.accept(frame);
                    }
                    return true;
                });
    }

    private ApiException explain(@Nullable Decided decided, Throwable failure) {
        boolean isOverdue =
                decided != null && clock.wallMs() - decided.transaction().changedMs() > OVERDUE_MS;
        if (!(failure instanceof RetriableException)) {
            failures.error("The outcome of a transaction was refused by a shard. It is sent again.", failure);
        } else if (isOverdue && decided != null && leadership.isLeading()) {
            failures.warn(
                    "The transaction of producer {} waits for one of the shards {}: {}",
                    decided.transaction().producer().id(),
                    decided.shards(),
                    failure.getMessage());
        }
        return TransactionVerifier.stillEnding();
    }

    /**
     * Refuses to commit transactions that span shards for this long, or ends such a pause if the time is zero. It completes when no commit is in
     * force on only some of its shards, so that a backup of all shards has each transaction whole or not at all.
     */
    CompletableFuture<?> holdCommitsFor(Duration time) {
        holdEnd.setAfter(time);
        if (time.isZero()) {
            return completedFuture(true);
        }
        return writes.commitEmptyFrame()
                .thenCompose(decided -> CompletableFuture.allOf(markers.log().committed().endingIds().stream()
                        .map(this::send)
                        .toArray(CompletableFuture<?>[]::new)))
                .thenCompose(applied -> writes.commitEmptyFrame());
    }

    void checkCommitsAreNotHeld() {
        if (!holdEnd.hasPassed()) {
            throw new ConcurrentTransactionsException("A backup is starting. Try again.");
        }
    }
}
