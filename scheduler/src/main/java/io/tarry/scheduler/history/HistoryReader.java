package io.tarry.scheduler.history;

import io.tarry.scheduler.entry.HistoryEntry;
import io.tarry.scheduler.entry.HistoryEvent;
import io.tarry.scheduler.header.TopicDelayRules;
import io.tarry.store.env.Clock;
import io.tarry.store.file.DamagedFileException;
import io.tarry.store.file.MappingLease;
import io.tarry.store.log.CommitLog;
import io.tarry.store.log.format.EntryKind;
import io.tarry.store.log.format.QueueId;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import java.util.stream.Stream;

/** Reads the history of an id, by merging the events of its two kinds of entry in order of arrival. Thread-safe. */
public record HistoryReader(
        CommitLog log, HistoryIndex index, TopicDelayRules.Lookup topics, Clock clock, Executor readers) {
    public static final int MAX_PAGE_EVENTS = 1000;

    private record Stored(HistoryEvent event, long position) {}

    /**
     * The next events from one kind of entry.
     *
     * @param completeThrough the entries after these have no event up to this arrival
     * @param endPosition where to go on after all of these events
     */
    private record Found(List<Stored> events, long completeThrough, long endPosition) {
        long positionAfter(long arrival) {
            return events.stream()
                    .filter(each -> each.event().arrival() > arrival)
                    .mapToLong(Stored::position)
                    .findFirst()
                    .orElse(endPosition);
        }
    }

    /** Returns whether an entry that was written at a time of the real clock is within its topic's {@code delay.history.ms}. */
    public boolean isRetained(int topic, long writtenAtMs) {
        TopicDelayRules rules = topics.rulesOf(topic);
        return rules != null
                && rules.historyMs() > 0
                && clock.wallMs() - clock.leadMs() - writtenAtMs < rules.historyMs();
    }

    /** Reads a page, which is empty only if it is the last. It fails with a {@link DamagedFileException} if an entry cannot be read. */
    public CompletableFuture<HistoryPage> read(int topic, ByteBuffer id, HistoryCursor from, int limit) {
        return find(EntryKind.HISTORY, topic, id, from.arrival(), from.historyPosition(), limit)
                .thenCombine(
                        find(EntryKind.OUTCOMES, topic, id, from.arrival(), from.outcomesPosition(), limit),
                        (history, outcomes) -> merge(history, outcomes, from, limit))
                .thenCompose(page -> page.events().isEmpty() && page.next() != null
                        ? read(topic, id, page.next(), limit)
                        : CompletableFuture.completedFuture(page));
    }

    private static HistoryPage merge(Found history, Found outcomes, HistoryCursor from, int limit) {
        long completeThrough = Math.min(history.completeThrough(), outcomes.completeThrough());
        List<HistoryEvent> all = Stream.concat(history.events().stream(), outcomes.events().stream())
                .map(Stored::event)
                .sorted(Comparator.comparingLong(HistoryEvent::arrival))
                .toList();
        List<HistoryEvent> page = all.stream()
                .filter(event -> event.arrival() <= completeThrough)
                .limit(limit)
                .toList();
        long last = page.isEmpty() ? from.arrival() : page.get(page.size() - 1).arrival();
        boolean isLast = completeThrough == Long.MAX_VALUE && page.size() == all.size();
        return new HistoryPage(
                page,
                isLast ? null : new HistoryCursor(last, history.positionAfter(last), outcomes.positionAfter(last)));
    }

    private CompletableFuture<Found> find(
            EntryKind kind, int topic, ByteBuffer id, long afterArrival, long fromPosition, int limit) {
        return index.positionsOf(kind, topic, id, fromPosition, MAX_PAGE_EVENTS + 1)
                .thenApplyAsync(
                        positions -> {
                            var events = new ArrayList<Stored>();
                            long lastArrival = afterArrival;
                            long endPosition = fromPosition;
                            int read = 0;
                            for (; read < positions.size() && events.size() <= limit; read++) {
                                for (HistoryEvent event : eventsAt(positions.get(read), topic, id)) {
                                    if (event.arrival()
                                            > lastArrival) { // A new leader may have written an outcome a second time.
                                        lastArrival = event.arrival();
                                        events.add(new Stored(event, positions.get(read)));
                                    }
                                }
                                endPosition = positions.get(read) + 1;
                            }
                            boolean isComplete = read == positions.size() && read <= MAX_PAGE_EVENTS;
                            return new Found(events, isComplete ? Long.MAX_VALUE : lastArrival, endPosition);
                        },
                        readers);
    }

    private List<HistoryEvent> eventsAt(long position, int topic, ByteBuffer id) {
        try (var lease = new MappingLease()) {
            log.load(position, 0);
            HistoryEntry entry = HistoryEntry.read(log, position, lease);
            QueueId queue = log.queueAt(position, lease);
            if (entry == null || queue == null || queue.topic() != topic || !isRetained(topic, entry.writtenAtMs())) {
                return List.of();
            }
            return entry.events(topic).stream()
                    .filter(event -> event.id().equals(id))
                    .map(event -> event.withId(id))
                    .toList();
        } catch (DamagedFileException e) {
            throw new CompletionException(e);
        }
    }
}
