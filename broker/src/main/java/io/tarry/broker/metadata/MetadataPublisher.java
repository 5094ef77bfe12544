package io.tarry.broker.metadata;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import io.tarry.broker.cluster.MetadataCopies;
import io.tarry.broker.cluster.ShardCall;
import io.tarry.broker.cluster.ShardDirectory;
import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;
import io.tarry.store.command.FunctionCommand;
import io.tarry.store.command.LeaderState;
import io.tarry.store.command.WriteQueue;
import io.tarry.store.dispatch.LeaderListener;
import io.tarry.store.env.Agent;
import io.tarry.store.env.Clock;
import io.tarry.store.env.Deadline;
import io.tarry.store.log.format.Entry;
import io.tarry.store.log.format.EntryKind;
import io.tarry.store.monitor.ThrottledLog;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * On the leader of shard 0, sends each change to the metadata to the leader of every other shard, until that shard has committed it. Its own thread
 * owns its state. Any thread may call its public methods.
 */
public final class MetadataPublisher extends Agent implements LeaderListener, MetadataCopies {
    private static final Logger LOG = LoggerFactory.getLogger(MetadataPublisher.class);

    private static final long RETRY_NS = TimeUnit.MILLISECONDS.toNanos(100);

    /** A shard is asked for its version this often even if nothing has changed, because it may have been recovered from an older replica. */
    private static final long CHECK_NS = TimeUnit.SECONDS.toNanos(10);

    /** How long a change waits for a shard that has a leader, but that it does not require. */
    private static final long COURTESY_NS = TimeUnit.SECONDS.toNanos(2);

    private static final long TIMEOUT_NS = TimeUnit.SECONDS.toNanos(12);

    /** An image can have many megabytes. */
    private static final long CALL_TIMEOUT_MS = 15_000;

    private record Waiter(
            long version, Collection<Integer> required, long sinceNs, CompletableFuture<Boolean> copied) {}

    /** What is known of one other shard. */
    private static final class Target {
        /** Null until the shard has answered. */
        MetadataState.@Nullable Progress progress;

        @Nullable
        CompletableFuture<ByteBuffer> call;

        long calledAtNs;
        boolean hasFailed;

        boolean has(long version) {
            return progress != null && progress.includes(version);
        }
    }

    private final WriteQueue writes;
    private final LeaderState leadership;
    private final WholeMetadata metadata;
    private final MetadataState state;
    private final ShardDirectory directory;
    private final Clock clock;
    private final ThrottledLog failures;
    private final MetadataJournal journal = new MetadataJournal();
    private final Map<Integer, Target> targets = new ConcurrentHashMap<>();
    private final Queue<Waiter> waiters = new ConcurrentLinkedQueue<>();
    private final Set<Integer> shardsWithCopy = ConcurrentHashMap.newKeySet();
    private CompletableFuture<?> ownWrite = completedFuture(true);

    /** The version of the last change that the journal has been given. */
    private volatile long version;

    private final Deadline holdEnd;

    public MetadataPublisher(
            WriteQueue writes, LeaderState leadership, WholeMetadata metadata, ShardDirectory directory, Clock clock) {
        this.writes = writes;
        this.leadership = leadership;
        this.metadata = metadata;
        this.state = metadata.state();
        this.directory = directory;
        this.clock = clock;
        failures = new ThrottledLog(LOG, clock::monotonicNs);
        holdEnd = new Deadline(clock);
    }

    @Override
    public void leadershipBegan() {
        version = state.progress().version();
    }

    @Override
    public void committed(Entry entry) {
        if (state.isCopied(entry)) {
            journal.add(MetadataChange.of(state.progress().version(), entry));
        } else if (entry.kind() != EntryKind.METADATA_VERSION) {
            return;
        }
        version = state.progress().version();
        wake();
    }

    @Override
    public CompletableFuture<?> whenCopied(Collection<Integer> requiredShards) {
        if (!state.layout().isSharded()) {
            return completedFuture(true);
        }
        var waiter = new Waiter(version, requiredShards, clock.monotonicNs(), new CompletableFuture<>());
        waiters.add(waiter);
        wake();
        return waiter.copied();
    }

    /** Returns whether a shard has confirmed that it has a whole copy of the metadata, even if not the latest. */
    public boolean hasCopy(int shard) {
        return shardsWithCopy.contains(shard);
    }

    /** Sends no change for this long, or ends such a pause if the time is zero. No other shard can then get ahead of a backup of shard 0. */
    public void holdFor(Duration time) {
        holdEnd.setAfter(time);
        wake();
    }

    @Override
    public long work() {
        if (!leadership.isLeading() || !state.layout().isSharded()) {
            return IDLE;
        }
        long latest = version;
        long copiedEverywhere = latest;
        long highest = latest;
        for (int shard = 1; shard < state.layout().shardCount(); shard++) {
            Target target = targets.computeIfAbsent(shard, first -> new Target());
            update(shard, target, latest);
            MetadataState.Progress progress = target.progress;
            copiedEverywhere =
                    Math.min(copiedEverywhere, progress == null || !progress.isWhole() ? 0 : progress.version());
            highest = Math.max(highest, progress == null ? 0 : progress.version());
        }
        journal.forgetThrough(copiedEverywhere);
        recordIfNeeded(highest, copiedEverywhere);
        waiters.removeIf(this::answerIfDue);
        return waiters.isEmpty() && copiedEverywhere == latest ? CHECK_NS : RETRY_NS;
    }

    private void update(int shard, Target target, long latest) {
        if (target.call != null && target.call.isDone()) {
            noteAnswer(shard, target, target.call);
            target.call = null;
        }
        long nowNs = clock.monotonicNs();
        long pauseNs = target.hasFailed ? RETRY_NS : target.has(latest) || isAhead(target) ? CHECK_NS : 0;
        if (target.call == null && (pauseNs == 0 || nowNs - target.calledAtNs >= pauseNs) && holdEnd.hasPassed()) {
            target.calledAtNs = nowNs;
            // A backup may begin while an image is being taken, so the hold is checked again just before it is sent.
            target.call = nextUpdate(target, latest)
                    .thenCompose(update -> !holdEnd.hasPassed()
                            ? failedFuture(Errors.REQUEST_TIMED_OUT.exception())
                            : directory.call(shard, ShardCall.COPY_METADATA, update.toBuffer(), CALL_TIMEOUT_MS));
            var unused = target.call.whenComplete((answer, failure) -> wake());
        }
    }

    private boolean isAhead(Target target) {
        return target.progress != null
                && target.progress.version() > state.progress().version();
    }

    private void noteAnswer(int shard, Target target, CompletableFuture<ByteBuffer> call) {
        try {
            target.progress = MetadataState.Progress.read(new Decoder(call.join()));
            target.hasFailed = false;
            if (target.progress.isWhole()) {
                shardsWithCopy.add(shard);
            }
        } catch (CompletionException e) {
            target.hasFailed = true;
            // A shard without a leader is reported by the metrics and the health check.
            if (!(e.getCause() instanceof RetriableException)) {
                failures.error("Shard {} has refused a change to the metadata. It is sent again.", shard, e.getCause());
            }
        }
    }

    /** A shard whose version is unknown, or is up to date, is sent no changes. It only answers with its version. */
    private CompletableFuture<Encoder> nextUpdate(Target target, long latest) {
        MetadataState.Progress progress = target.progress;
        List<MetadataChange> changes =
                progress == null || !progress.isWhole() ? List.of() : journal.after(progress.version());
        if (progress == null || progress.includes(latest) || !changes.isEmpty()) {
            return completedFuture(new Encoder()
                    .putByte(MetadataReceiver.CHANGES)
                    .putList(changes, (out, change) -> change.write(out)));
        }
        var image = new Encoder().putByte(MetadataReceiver.IMAGE);
        return writes.onWriter(() -> metadata.write(image)).thenApply(taken -> image);
    }

    /**
     * Records that the deleted topics can be forgotten, once every shard has deleted them. A shard is ahead only if shard 0 has been recovered
     * from a replica that was behind. The version then jumps past that shard's, so that it takes the next image.
     */
    private void recordIfNeeded(long highest, long copiedEverywhere) {
        boolean isBehind = highest > state.progress().version();
        if (ownWrite.isDone() && (isBehind || state.deletions().floorKey(copiedEverywhere) != null)) {
            ownWrite = FunctionCommand.submit(writes, MetadataState.VERSION_ENTRY_BYTES, frame -> {
                MetadataState.addVersion(
                        frame,
                        new MetadataState.Progress(isBehind ? highest + 1 : 0, /* isWhole= */ true),
                        isBehind ? 0 : copiedEverywhere);
                return true;
            });
        }
    }

    private boolean answerIfDue(Waiter waiter) {
        long waitedNs = clock.monotonicNs() - waiter.sinceNs();
        List<Integer> behind = targets.entrySet().stream()
                .filter(each -> !each.getValue().has(waiter.version()))
                .map(Map.Entry::getKey)
                .sorted()
                .toList();
        Optional<Integer> required =
                behind.stream().filter(waiter.required()::contains).findFirst();
        if (required.isPresent() && waitedNs > TIMEOUT_NS) {
            return waiter.copied()
                    .completeExceptionally(Errors.REQUEST_TIMED_OUT.exception(
                            "The change is stored, but shard %d has not confirmed it, and gets it when it has a leader again. See 'tarry cluster status'."
                                    .formatted(required.get())));
        }
        boolean awaitsOthers = waitedNs < COURTESY_NS
                && behind.stream().anyMatch(shard -> directory.leaderOf(shard).isPresent());
        return required.isEmpty() && !awaitsOthers && waiter.copied().complete(true);
    }
}
