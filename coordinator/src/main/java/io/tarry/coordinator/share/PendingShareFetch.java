package io.tarry.coordinator.share;

import io.tarry.broker.Broker;
import io.tarry.broker.topic.Partition;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * A share fetch that is looking or waiting for records. New records, an answer of another worker, the end of a back-off or
 * its deadline wake it. Owned by its event loop; any thread may wake it.
 */
final class PendingShareFetch implements Partition.Watcher {
    private final Broker broker;
    private final Haul haul;
    private final Map<PartitionId, SharePartition> shares;
    private final ScheduledExecutorService loop;
    private final long deadlineNs;
    private final CompletionStage<?> abandoned;
    private final CompletableFuture<Haul> done = new CompletableFuture<>();

    /** Whether a look is on its way. */
    private final AtomicBoolean woken = new AtomicBoolean();

    private @Nullable Future<?> alarm;
    private boolean watching;
    private boolean reading;
    private boolean changedWhileReading;
    private volatile boolean unwanted;

    /** @param abandoned completes if the client goes */
    PendingShareFetch(
            Broker broker,
            Haul haul,
            Map<PartitionId, SharePartition> shares,
            int maxWaitMs,
            ScheduledExecutorService loop,
            CompletionStage<?> abandoned) {
        this.broker = broker;
        this.haul = haul;
        this.shares = shares;
        this.loop = loop;
        this.abandoned = abandoned;
        deadlineNs = broker.env().clock().monotonicNs() + TimeUnit.MILLISECONDS.toNanos(maxWaitMs);
    }

    /** Completes when the haul is as full as it will get. */
    CompletableFuture<?> start() {
        var unused = abandoned.thenRun(() -> {
            unwanted = true;
            partitionChanged();
        });
        partitionChanged();
        return done;
    }

    @Override
    public void partitionChanged() {
        if (woken.compareAndSet(false, true)) {
            try {
                loop.execute(() -> guarded(this::look));
            } catch (RejectedExecutionException stopping) { // It must not reach the writer that woke this.
                done.completeExceptionally(stopping);
            }
        }
    }

    private void look() {
        woken.set(false);
        if (reading || done.isDone()) {
            changedWhileReading = true;
            return;
        }
        if (unwanted) {
            finish();
            return;
        }
        if (watching) {
            watch();
        }
        if (haul.gather(shares, /* mayWait= */ false) || haul.hasNews()) {
            answerOrWait();
            return;
        }
        reading = true;
        changedWhileReading = false;
        var unused = CompletableFuture.supplyAsync(() -> haul.gather(shares, /* mayWait= */ true), broker.readers())
                .whenCompleteAsync(
                        (gathered, failure) -> {
                            reading = false;
                            if (failure == null) {
                                guarded(this::answerOrWait);
                            } else {
                                fail(failure);
                            }
                        },
                        loop);
    }

    private void answerOrWait() {
        long waitNs = deadlineNs - broker.env().clock().monotonicNs();
        if (haul.hasNews() || waitNs <= 0) {
            finish();
        } else if (!watching || changedWhileReading) {
            watching = true; // A fetch that finds records at once is spared the watching. This one must look again.
            changedWhileReading = false;
            partitionChanged();
        } else {
            for (SharePartition share : shares.values()) {
                waitNs = Math.min(waitNs, TimeUnit.MILLISECONDS.toNanos(share.untilNextRetryMs()));
            }
            cancelAlarm();
            alarm = loop.schedule(this::partitionChanged, waitNs, TimeUnit.NANOSECONDS);
        }
    }

    private void watch() {
        for (SharePartition share : shares.values()) {
            share.watch(this);
            share.partition().watch(this);
        }
    }

    private void finish() {
        stopWatching();
        done.complete(haul);
    }

    private void fail(Throwable failure) {
        stopWatching();
        done.completeExceptionally(failure);
    }

    private void stopWatching() {
        cancelAlarm();
        if (watching) {
            for (SharePartition share : shares.values()) {
                share.unwatch(this);
                share.partition().unwatch(this);
            }
        }
    }

    private void cancelAlarm() {
        if (alarm != null) {
            alarm.cancel(false);
        }
    }

    private void guarded(Runnable step) {
        try {
            step.run();
        } catch (RuntimeException | InternalError e) { // The JVM reports a failed read of a mapping as the latter.
            fail(e);
        }
    }
}
