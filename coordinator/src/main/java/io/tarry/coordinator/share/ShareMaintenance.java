package io.tarry.coordinator.share;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.tarry.broker.fetch.OffsetLookup;
import io.tarry.broker.topic.Partition;
import io.tarry.coordinator.share.state.OffsetRange;
import io.tarry.coordinator.share.state.SharePartition;
import io.tarry.coordinator.share.state.ShareRules;
import io.tarry.store.env.Agent;
import io.tarry.store.env.Clock;
import io.tarry.store.monitor.InternalErrors;
import java.time.Duration;
import java.util.Collection;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.protocol.Errors;

/**
 * Runs the background work of share partitions: releases expired acquisition locks, writes skipped offsets to the log,
 * and writes dead letters. A task that fails, for example on a full disk, changes nothing and is retried in the next
 * round. Thread-safe.
 */
final class ShareMaintenance extends Agent {
    private static final long INTERVAL_NS = TimeUnit.MILLISECONDS.toNanos(500);
    private static final String BY_DURATION = "by_duration:";

    private final SharePartitions partitions;
    private final Function<String, ShareRules> rulesOfGroup;
    private final DeadLetters deadLetters;
    private final OffsetLookup offsets;
    private final Executor readers;
    private final Clock delayClock;
    private final InternalErrors errors;
    private volatile boolean needed;

    ShareMaintenance(
            SharePartitions partitions,
            DeadLetters deadLetters,
            Function<String, ShareRules> rulesOfGroup,
            OffsetLookup offsets,
            Executor readers,
            Clock delayClock,
            InternalErrors errors) {
        this.partitions = partitions;
        this.deadLetters = deadLetters;
        this.rulesOfGroup = rulesOfGroup;
        this.offsets = offsets;
        this.readers = readers;
        this.delayClock = delayClock;
        this.errors = errors;
    }

    /** Starts the periodic rounds. Until this is called, a broker with no share partitions never wakes this agent. */
    void ensureScheduled() {
        if (!needed) {
            needed = true;
            wake();
        }
    }

    @Override
    public long work() {
        partitions.all().stream().filter(SharePartition::needsMaintenance).forEach(this::maintain);
        return needed || !partitions.all().isEmpty() ? INTERVAL_NS : IDLE;
    }

    /**
     * Chooses the start offset of a new share partition. The partition serves fetches only after that offset has
     * committed, because a restart could otherwise choose a later one.
     */
    void open(SharePartition share, ShareRules rules) {
        startIfIdle(
                share,
                () -> completedFuture(share)
                        .thenApplyAsync(same -> startOffset(share.partition(), rules), readers)
                        .thenCompose(offset -> partitions.write(share, 0, () -> share.startAt(offset)))
                        .thenApply(committed -> {
                            share.open();
                            return false;
                        }));
    }

    private long startOffset(Partition partition, ShareRules rules) {
        long endOffset = rules.committedOnly() ? partition.stableOffset() : partition.endOffset();
        if (!rules.offsetReset().startsWith(BY_DURATION)) {
            return rules.offsetReset().equals("earliest") ? partition.startOffset() : endOffset;
        }
        Duration age = Duration.parse(rules.offsetReset().substring(BY_DURATION.length()));
        long nowMs = delayClock.wallMs();
        long sinceMs = age.compareTo(Duration.ofMillis(nowMs)) > 0 ? 0 : nowMs - age.toMillis();
        long found = offsets.firstAtOrAfter(partition, sinceMs).offset();
        return found < 0 ? endOffset : found;
    }

    private void maintain(SharePartition share) {
        long nowNs = delayClock.monotonicNs();
        Predicate<OffsetRange> expired = range -> requireNonNull(range.lock()).expiresAtNs() - nowNs <= 0;
        if (!share.hasAcquired(expired)
                && !share.hasSkipped()
                && share.firstAwaitingDeadLetter(1).isEmpty()) {
            return;
        }
        ShareRules rules = rulesOfGroup.apply(share.key().groupId());
        startIfIdle(
                share,
                () -> writeIf(
                                share.hasAcquired(expired),
                                share,
                                () -> share.releaseLocks(expired, /* backsOff= */ true, rules))
                        .thenCompose(done -> writeIf(share.hasSkipped(), share, share::takeSkipped))
                        .thenComposeAsync(done -> deadLetters.sendSome(share, rules), readers));
    }

    private CompletableFuture<?> writeIf(
            boolean isNeeded, SharePartition share, Supplier<Collection<OffsetRange>> change) {
        return isNeeded
                ? partitions.write(share, ShareRules.MAX_LOCKS, change)
                : CompletableFuture.completedFuture(share);
    }

    /**
     * Runs a task, unless one is already running for this share partition. The task's result says whether to start
     * another round at once.
     */
    private void startIfIdle(SharePartition share, Supplier<CompletableFuture<Boolean>> task) {
        if (share.beginMaintenance()) {
            var unused = task.get().whenComplete((hasMore, failure) -> {
                share.endMaintenance();
                if (failure == null) {
                    if (hasMore) {
                        wake();
                    }
                } else if (!(Errors.maybeUnwrapException(failure) instanceof ApiException)
                        && !(Errors.maybeUnwrapException(failure) instanceof RejectedExecutionException)) {
                    errors.report("The upkeep of a share group", Errors.maybeUnwrapException(failure));
                }
            });
        }
    }
}
