package io.tarry.scheduler.admin;

import static java.util.Objects.requireNonNullElse;

import io.tarry.scheduler.accept.ScheduleTopic;
import io.tarry.scheduler.header.TopicDelayRules;
import io.tarry.scheduler.index.Timer;
import io.tarry.scheduler.pending.CancelResolver;
import io.tarry.scheduler.pending.PendingSize;
import io.tarry.scheduler.pending.PendingTimers;
import io.tarry.scheduler.pending.TimerCounters;
import io.tarry.scheduler.release.PendingQueries;
import io.tarry.scheduler.release.Releaser;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;

/** Gathers the scheduler's figures. Thread-safe. */
public record TimerStatistics(
        PendingQueries queries, CancelResolver resolver, TopicDelayRules.Lookup topics, TimerCounters counters) {
    CompletableFuture<TimerStats> exact() {
        return queries.askResolver(() -> {
                    Map<Integer, PendingSize> unreleased = queries.pending().unreleasedByTopic();
                    return () -> PendingTimers.pendingByTopic(unreleased, resolver.cancelledByTopic());
                })
                .thenCompose(this::with);
    }

    CompletableFuture<TimerStats> quick() {
        return queries.releaser()
                .ask(() -> {
                    Map<Integer, PendingSize> unreleased = queries.pending().unreleasedByTopic();
                    return PendingTimers.pendingByTopic(
                            unreleased,
                            unreleased.keySet().stream()
                                    .collect(Collectors.toMap(topic -> topic, resolver::cancelledIn)));
                })
                .thenCompose(this::with);
    }

    private CompletableFuture<TimerStats> with(Map<Integer, PendingSize> sizes) {
        return queries.releaser()
                .ask(() -> ifSettled(sizes))
                .thenCompose(
                        stats -> stats.map(CompletableFuture::completedFuture).orElseGet(() -> with(sizes)));
    }

    /** Returns empty if more cancelled timers have to be skipped before the first due time is known. */
    private Optional<TimerStats> ifSettled(Map<Integer, PendingSize> sizes) throws IOException {
        PendingTimers pending = queries.pending();
        Releaser releaser = queries.releaser();
        var sizeByTopic = new HashMap<>(sizes);
        long setAside = requireNonNullElse(sizeByTopic.remove(ScheduleTopic.NUMBER), PendingSize.NONE)
                .timers();
        var first = new ArrayList<>(releaser.timersInFlight());
        for (int topic : sizeByTopic.keySet()) {
            if (!pending.skipToPending(topic)) {
                return Optional.empty();
            }
            Optional.ofNullable(pending.due().peek(topic)).ifPresent(first::add);
        }
        return Optional.of(new TimerStats(
                sizeByTopic,
                setAside,
                first.stream().mapToLong(Timer::dueMs).min(),
                first.stream()
                        .filter(timer -> topics.releasesOnTime(timer.topic()))
                        .mapToLong(Timer::dueMs)
                        .min(),
                releaser.isPaused(),
                counters.releasedRecords(),
                counters.cancelledRecords(),
                counters.replacedRecords(),
                counters.missedCancels(),
                counters.expiredRecords(),
                counters.ignoredRecords(),
                releaser.lateness()));
    }
}
