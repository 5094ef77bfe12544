package io.tarry.server.http.api;

import io.tarry.relay.Relay;
import io.tarry.relay.status.RelayStatus;
import io.tarry.scheduler.admin.TimerAdmin;
import io.tarry.scheduler.admin.TimerStats;
import io.tarry.scheduler.pending.PendingSize;
import io.tarry.server.ops.Futures;
import io.tarry.store.folder.StoreStatus;
import io.tarry.store.folder.WritePriority;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;

/**
 * What a scrape reads from one open shard.
 *
 * @param pendingByTopic what is pending in each topic that has anything, by the topic's name
 * @param overdueMs how long the first pending record has been due, in a topic that is neither paused nor paced
 * @param flows the relay's inbox and targets. Only a leader that relays has any.
 */
record ShardFigures(
        int shard,
        boolean isLeading,
        long logBytes,
        long diskFreeBytes,
        boolean isDiskFull,
        int diskStalledSeconds,
        boolean isKeyIndexOff,
        TimerStats timers,
        Map<String, PendingSize> pendingByTopic,
        long overdueMs,
        List<RelayStatus.Flow> flows) {
    static ShardFigures of(ShardServices services) {
        StoreStatus store = services.broker().storeStatus();
        boolean isLeading = services.broker().leadership().isLeading();
        TimerStats timers = statsOf(services.broker().timers());
        var pending = new HashMap<String, PendingSize>();
        timers.sizeByTopic()
                .forEach((topic, size) -> services.topicName(topic).ifPresent(name -> pending.put(name, size)));
        long nowMs = services.delayClock().wallMs();
        Relay relay = services.relay();
        return new ShardFigures(
                services.shard(),
                isLeading,
                store.logBytes(),
                store.space().freeBytes(),
                !store.space().admits(WritePriority.PRODUCE),
                store.diskStalledSeconds(),
                services.broker().keyIndex().isOff(),
                timers,
                pending,
                Math.max(nowMs - timers.nextUnthrottledDueMs().orElse(nowMs), 0),
                relay == null || !isLeading ? List.of() : relay.status().flows().toList());
    }

    /** Exact statistics wait for queued cancels, which must not fail a scrape. So after a second this falls back to counts that ignore those. */
    private static TimerStats statsOf(TimerAdmin timers) {
        Optional<TimerStats> exact = Futures.await(
                timers.stats().thenApply(Optional::of).completeOnTimeout(Optional.empty(), 1, TimeUnit.SECONDS));
        return exact.orElseGet(() -> Futures.await(timers.quickStats()));
    }

    long pending() {
        return pendingByTopic.values().stream().mapToLong(PendingSize::timers).sum();
    }
}
