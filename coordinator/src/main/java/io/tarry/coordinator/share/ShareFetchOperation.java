package io.tarry.coordinator.share;

import io.tarry.broker.fetch.LongPoll;
import io.tarry.broker.topic.Partition;
import io.tarry.coordinator.share.state.SharePartition;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * One share fetch, as its {@link LongPoll} sees it. New records, another consumer's acknowledgement and the end of a
 * back-off can each make records available. One thread at a time uses it.
 */
final class ShareFetchOperation implements LongPoll.Source<ShareResult>, Partition.Watcher {
    private final ShareFetchCollector collector;
    private final Map<SharePartitionId, SharePartition> shares;
    private final ShareResult answer;
    private volatile Runnable wake = () -> {};

    /** A fetch that finds records at its first look never has to watch its partitions. */
    private boolean watching;

    private boolean needsDisk;

    /** The collector fills in the answer. */
    ShareFetchOperation(
            ShareFetchCollector collector, Map<SharePartitionId, SharePartition> shares, ShareResult answer) {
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
    public boolean look() {
        if (watching) { // A watch fires once. Setting it before the look leaves no moment in which a change is missed.
            for (SharePartition share : shares.values()) {
                share.watch(this);
                share.partition().watch(this);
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
            wake.run(); // The first look had no watches, so it has to be repeated.
        }
    }

    @Override
    public long nextLookNs() {
        long nextRetryMs = shares.values().stream()
                .mapToLong(SharePartition::untilNextRetryMs)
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
            for (SharePartition share : shares.values()) {
                share.unwatch(this);
                share.partition().unwatch(this);
            }
        }
    }
}
