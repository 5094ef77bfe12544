package io.tarry.coordinator.share;

import io.tarry.broker.topic.Partition;
import io.tarry.store.env.Clock;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Predicate;
import org.apache.kafka.clients.consumer.AcknowledgeType;
import org.apache.kafka.common.errors.InvalidRecordStateException;
import org.apache.kafka.common.errors.InvalidRequestException;
import org.jspecify.annotations.Nullable;

/**
 * The leader's view of one group's share of one partition. Each unfinished record below {@link #nextOffset} is in one of
 * four places:
 *
 * <pre>
 *  new ---> held ---> finished
 *          ^  |  `--> dead -> (dead letter) -> finished
 *      ready &lt;- waiting
 * </pre>
 *
 * Guarded by its monitor, which is never held during a read. Any thread may acquire. The methods that return changed runs
 * belong to the writer thread, so that the log has the changes in the order that they were made.
 */
final class SharePartition {
    /** With this many runs waiting, ready or dead, no new record is handed out. Each takes about 250 bytes of heap. */
    static final int MAX_BACKLOG_RUNS = 250_000;

    /** With fewer runs than this, a partition hands out new records even if other share partitions fill the heap's budget. */
    private static final int GUARANTEED_RUNS = 2;

    static final long NONE = Long.MAX_VALUE;

    private final ShareKey key;
    private final Partition partition;
    private final Clock clock;
    private final ShareMemory memory;
    private long countedBytes;
    private final Runs held = new Runs();
    private final Runs waiting = new Runs();
    private final Runs ready = new Runs();
    private final Runs dead = new Runs();

    /** May still name offsets that retention has taken from {@link #waiting}. */
    private final Queue<Run> byRetryTime = new PriorityQueue<>(Comparator.comparingLong(Run::retryAtMs));

    /** Offsets with nothing to deliver, which the log has yet to hear of. */
    private final Runs skipped = new Runs();

    private final Set<Partition.Watcher> watchers = new LinkedHashSet<>();
    private final AtomicBoolean hasChore = new AtomicBoolean();
    private long nextOffset;

    /** Whether a fetch has found records that it could not have, for a limit that an answer may lift. */
    private boolean wasFull;

    private volatile boolean open;
    private volatile boolean retired;

    /** @param clock the one that delays follow */
    SharePartition(ShareKey key, Partition partition, ShareProgress progress, Clock clock, ShareMemory memory) {
        this.memory = memory;
        this.key = key;
        this.partition = partition;
        this.clock = clock;
        nextOffset = progress.nextOffset();
        open = nextOffset != ShareProgress.NOT_STARTED;
        progress.unfinished().forEach(this::place);
        recount();
    }

    private synchronized void recount() {
        long bytes = retired
                ? 0
                : ShareMemory.partitionBytes(key.groupId())
                        + (long) (held.size() + backlogRuns()) * ShareMemory.RUN_BYTES;
        memory.add(bytes - countedBytes);
        countedBytes = bytes;
    }

    private int backlogRuns() {
        return byRetryTime.size() + ready.size() + dead.size() + skipped.size();
    }

    ShareKey key() {
        return key;
    }

    Partition partition() {
        return partition;
    }

    // Its life.

    /** Whether its start offset has committed. */
    boolean isOpen() {
        return open;
    }

    synchronized List<Run> startAt(long offset) {
        if (nextOffset == ShareProgress.NOT_STARTED) {
            nextOffset = offset;
        }
        return List.of();
    }

    synchronized void open() {
        open = true;
        wakeFetches();
    }

    /** Whether it has been reset or removed, and so must write no more. */
    boolean isRetired() {
        return retired;
    }

    synchronized void retire() {
        retired = true;
        recount();
        wakeFetches();
    }

    /** Lets one chore run at a time. */
    boolean claimChore() {
        return hasChore.compareAndSet(false, true);
    }

    void endChore() {
        hasChore.set(false);
    }

    // Fetching.

    /** Has the watcher told once, when more may be available. */
    synchronized void watch(Partition.Watcher watcher) {
        watchers.add(watcher);
    }

    synchronized void unwatch(Partition.Watcher watcher) {
        watchers.remove(watcher);
    }

    private void wakeFetches() {
        watchers.forEach(Partition.Watcher::partitionChanged);
        watchers.clear();
    }

    /** Ends the back-offs that are over. */
    synchronized void readyRetries() {
        while (untilNextRetryMs() <= 0) {
            Run due = byRetryTime.remove();
            waiting.cut(due.first(), due.end()).forEach(run -> ready.add(run.unlocked(Run.State.OPEN, 0)));
        }
    }

    /** Or {@link #NONE}. */
    synchronized long untilNextRetryMs() {
        Run next = byRetryTime.peek();
        return next == null ? NONE : next.retryAtMs() - clock.wallMs();
    }

    /** The first offset from here on that a worker may have, if the partition has it, or {@link #NONE}. */
    synchronized long firstAvailable(long from, ShareRules rules) {
        Run available = available(from, rules);
        return available == null ? NONE : available.first();
    }

    private @Nullable Run available(long from, ShareRules rules) {
        boolean hasRoom = held.records() < rules.maxLocks();
        Run retry = ready.reaching(from);
        if (hasRoom && retry != null) {
            return retry.between(Math.max(from, retry.first()), retry.end());
        }
        if (hasRoom
                && backlogRuns() < MAX_BACKLOG_RUNS
                && (held.size() + backlogRuns() < GUARANTEED_RUNS || memory.hasRoomForRun())) {
            return nextOffset < from ? null : Run.undelivered(nextOffset, NONE);
        }
        wasFull = true;
        return null;
    }

    /**
     * Locks the first run that is available in the range, or as much of it as the limits allow.
     *
     * @param isFirst whether the worker is getting nothing else
     */
    synchronized @Nullable Run acquire(
            long from, long end, long maxRecords, boolean isFirst, Run.Lock lock, ShareRules rules) {
        Run available = available(from, rules);
        if (available == null || available.first() >= end) {
            return null;
        }
        boolean goesAlone = rules.isLastAttempt(available.deliveries() + 1);
        if (goesAlone && !isFirst) {
            return null;
        }
        long first = available.first();
        long room = goesAlone ? 1 : Math.min(maxRecords, rules.maxLocks() - held.records());
        Run taken = available
                .between(first, Math.min(Math.min(available.end(), end), first + room))
                .deliveredUnder(lock);
        ready.cut(first, taken.end());
        nextOffset = Math.max(nextOffset, taken.end());
        held.add(taken);
        recount();
        return taken;
    }

    /** Passes over offsets that have nothing to deliver: markers, aborted records, and what cleaning has taken. */
    synchronized void skip(long first, long end) {
        ready.cut(first, end).forEach(run -> skipped.add(Run.done(run.first(), run.end())));
        waiting.cut(first, end).forEach(run -> skipped.add(Run.done(run.first(), run.end())));
        if (first <= nextOffset && nextOffset < end) {
            skipped.add(Run.done(nextOffset, end));
            nextOffset = end;
            recount();
        }
    }

    // Settling, on the writer thread.

    /** Takes all of a worker's answers, or throws and takes none. As in Kafka, those below the start offset are ignored. */
    synchronized Collection<Run> acknowledge(List<Acknowledgement> answers, Run.Lock renewal, ShareRules rules) {
        long startOffset = startOffset();
        for (Acknowledgement answer : answers) {
            checkHeld(Math.max(answer.first(), startOffset), answer.end(), renewal.memberId());
            if (answer.type() == AcknowledgeType.RENEW && !rules.mayRenew()) {
                throw new InvalidRecordStateException(
                        "The group may not renew locks. Set its share.renew.acknowledge.enable.");
            }
        }
        var changed = new Runs();
        for (Acknowledgement answer : answers) {
            for (Run run : held.cut(answer.first(), answer.end())) {
                switch (answer.type()) {
                    case ACCEPT -> changed.add(Run.done(run.first(), run.end()));
                    case RELEASE -> changed.add(release(run, /* backsOff= */ true, rules));
                    case REJECT -> changed.add(giveUp(run, Run.State.REJECTED, rules));
                    case RENEW -> held.add(run.renewedAs(renewal));
                }
            }
        }
        return settled(changed);
    }

    private void checkHeld(long first, long end, String memberId) {
        if (end > nextOffset && held.size() > 0) {
            throw new InvalidRequestException(
                    "Offset %d has not been delivered. Acknowledge only what was.".formatted(end - 1));
        }
        for (long offset = first; offset < end; ) {
            Run run = held.reaching(offset);
            if (run == null || run.first() > offset || !run.isHeldBy(memberId)) {
                throw new InvalidRecordStateException(
                        "This member does not hold offset %d. If its lock ran out, renew it in time or raise share.record.lock.duration.ms."
                                .formatted(offset));
            }
            offset = run.end();
        }
    }

    /** Takes back the held runs that match. */
    synchronized Collection<Run> reclaim(Predicate<Run> which, boolean backsOff, ShareRules rules) {
        var changed = new Runs();
        for (Run run : held.all().stream().filter(which).toList()) {
            held.cut(run.first(), run.end());
            changed.add(release(run, backsOff, rules));
        }
        return settled(changed);
    }

    synchronized boolean holds(Predicate<Run> which) {
        return held.all().stream().anyMatch(which);
    }

    /** Whether it has anything that could need a chore. */
    synchronized boolean isBusy() {
        return held.size() + skipped.size() + dead.size() > 0;
    }

    synchronized boolean hasSkipped() {
        return skipped.size() > 0;
    }

    /** Gives up to {@link ShareRules#MAX_LOCKS} of the skipped runs to the log. */
    synchronized Collection<Run> takeSkipped() {
        skipped.cut(0, startOffset());
        var changed = new Runs();
        skipped.all().stream()
                .limit(ShareRules.MAX_LOCKS)
                .toList()
                .forEach(run -> skipped.cut(run.first(), run.end()).forEach(changed::add));
        return settled(changed);
    }

    /** The first runs that are owed a dead letter. */
    synchronized List<Run> firstDead(int maxRuns) {
        return dead.all().stream().limit(maxRuns).toList();
    }

    synchronized Collection<Run> bury(List<Run> lettered) {
        var changed = new Runs();
        for (Run run : lettered) {
            dead.cut(run.first(), run.end());
            changed.add(Run.done(run.first(), run.end()));
        }
        return settled(changed);
    }

    private Run release(Run run, boolean backsOff, ShareRules rules) {
        if (run.deliveries() >= rules.maxDeliveries()) {
            return giveUp(run, Run.State.EXHAUSTED, rules);
        }
        long pauseMs = backsOff ? rules.backoffMsAfter(run.deliveries()) : 0;
        wakeFetches();
        return place(run.unlocked(Run.State.OPEN, pauseMs == 0 ? 0 : clock.wallMs() + pauseMs));
    }

    private Run giveUp(Run run, Run.State reason, ShareRules rules) {
        return rules.deadLetterTopic().isEmpty() ? Run.done(run.first(), run.end()) : place(run.unlocked(reason, 0));
    }

    private Run place(Run run) {
        if (run.state() != Run.State.OPEN) {
            dead.add(run);
        } else if (run.retryAtMs() == 0) {
            ready.add(run);
        } else {
            waiting.add(run);
            byRetryTime.add(run);
        }
        return run;
    }

    private Collection<Run> settled(Runs changed) {
        recount();
        if (wasFull) {
            wasFull = false;
            wakeFetches();
        }
        return changed.all();
    }

    // Figures.

    /** All below it are finished. */
    synchronized long startOffset() {
        return Math.min(
                Math.min(
                        Math.min(held.firstOffset(), ready.firstOffset()),
                        Math.min(waiting.firstOffset(), dead.firstOffset())),
                nextOffset);
    }

    synchronized ShareLag lag() {
        if (untilNextRetryMs() <= 0) {
            readyRetries();
            wakeFetches();
        }
        long unread = open ? Math.max(partition.endOffset() - Math.max(nextOffset, partition.startOffset()), 0) : 0;
        return new ShareLag(
                unread + held.records() + ready.records() + waiting.records() + dead.records(), waiting.records());
    }
}
