package io.tarry.coordinator.share;

import io.tarry.broker.fetch.LongPoll;
import io.tarry.broker.topic.Partition;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * One share fetch, as the source of a {@link LongPoll}. Records can become available through an append, another
 * member's acknowledgement, or the end of a back-off. Used by one thread at a time.
 */
final class ShareFetchOperation implements LongPoll.Source<ShareResult>, Partition.Watcher {
    private final ShareFetchCollector collector;
    private final Map<SharePartitionId, ShareShard.Led> shares;
    private final ShareResult answer;
    private volatile Runnable wake = () -> {};

    /** Whether the partitions are watched. A fetch that finds records at its first check never has to watch them. */
    private boolean watching;

    private boolean needsDisk;

    /** The collector fills in the result. */
    ShareFetchOperation(
            ShareFetchCollector collector, Map<SharePartitionId, ShareShard.Led> shares, ShareResult answer) {
        this.collector = collector;
        this.shares = shares;
        this.answer = answer;
    }

    @Override
    public void begin(Runnable wake) {
        this.wake = wake;
    }

    @Override
    public void partitionChanged() {
        wake.run();
    }

    @Override
    public boolean check() {
        // A watch fires only once, so register again. Registering before the check ensures that no change is missed.
        if (watching) {
            for (ShareShard.Led led : shares.values()) {
                led.share().watch(this);
                led.share().partition().watch(this);
            }
        }
        needsDisk = !collector.collect(shares, /* mayWait= */ false) && !collector.isReady();
        return needsDisk;
    }

    @Override
    public @Nullable ShareResult answerIfReady(boolean waitIsOver) {
        if (needsDisk) {
            collector.collect(shares, /* mayWait= */ true);
        }
        return collector.isReady() || waitIsOver ? answer : null;
    }

    @Override
    public void watch() {
        if (!watching) {
            watching = true;
            wake.run(); // The first check ran without watches and may have missed a change, so repeat it.
        }
    }

    @Override
    public long nextCheckNs() {
        long nextRetryMs = shares.values().stream()
                .mapToLong(led -> led.share().untilNextRetryMs())
                .min()
                .orElse(Long.MAX_VALUE);
        return TimeUnit.MILLISECONDS.toNanos(nextRetryMs);
    }

    @Override
    public ShareResult emptyAnswer() {
        return answer;
    }

    @Override
    public void end(boolean failed) {
        if (watching) {
            for (ShareShard.Led led : shares.values()) {
                led.share().unwatch(this);
                led.share().partition().unwatch(this);
            }
        }
    }
}
