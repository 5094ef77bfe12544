package io.tarry.scheduler.pending;

import static java.util.Objects.requireNonNull;

import io.tarry.scheduler.accept.CancelBacklog;
import io.tarry.scheduler.entry.Cancellation;
import io.tarry.scheduler.entry.ReleaseProgress;
import io.tarry.scheduler.index.Timer;
import io.tarry.store.codec.Decoder;
import io.tarry.store.command.WriteQueue;
import io.tarry.store.dispatch.LogIndex;
import io.tarry.store.env.Agent;
import io.tarry.store.env.IoTask;
import io.tarry.store.file.MappingLease;
import io.tarry.store.sorted.RunSet;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.jspecify.annotations.Nullable;

/**
 * Works out which timers each cancel or replacement applies to. The answer depends only on the order of the log, so every node and every rebuild
 * finds the same. A lookup may read the disk, so the resolver has a thread of its own, for which neither the writer nor a release waits.
 *
 * <p>The resolver receives entries only through the release thread. Its indexes are therefore never ahead of the due index, and a checkpoint
 * captures both at the same entry.
 */
public final class CancelResolver extends Agent implements AutoCloseable {
    /** A cancellation to resolve, with the progress of release in its topic at its place in the log. */
    record Task(Cancellation cancellation, ReleaseProgress progress) {
        TimerFinder.AsOf asOf() {
            return new TimerFinder.AsOf(cancellation.arrival(), topic -> progress);
        }
    }

    /** The resolver's part of a checkpoint. */
    record Capture(Map<Integer, PendingSize> cancelledByTopic, List<LogIndex.Capture> parts) {}

    /** A piece of work that may take several calls. */
    private interface Job {
        /** Returns whether the job is finished. */
        boolean advance() throws IOException;
    }

    /** Lookups are done in groups of this size. After each group, its room in the {@link CancelBacklog} goes to waiting writes. */
    private static final int TASKS_PER_TURN = 1024;

    /** The timers of a tag are cancelled this many at a time, and the indexes are maintained in between. */
    private static final int TAGGED_PER_TURN = 16 * 1024;

    private final WriteQueue writes;
    private final PendingCheck pendingCheck;
    private final CancelledTimerIndex cancelled;
    private final TimerFinder finder;
    private final OutcomeRecorder outcomes;
    private final CancelBacklog backlog;
    private final TimerCounters counters;
    private final TopicCounts cancelledByTopic = new TopicCounts();
    private final Queue<Job> jobs = new ConcurrentLinkedQueue<>();

    /** Whether to update the counters. It is false during recovery, because replayed cancels were counted when they first committed. */
    private boolean counting;

    /** Whether the first job is part of the way through the timers of a tag. */
    private boolean midTag;

    private volatile long resolvedThrough;
    private volatile boolean overloaded;

    public CancelResolver(
            WriteQueue writes,
            PendingCheck pendingCheck,
            TimerFinder finder,
            OutcomeRecorder outcomes,
            CancelBacklog backlog,
            TimerCounters counters) {
        this.writes = writes;
        this.pendingCheck = pendingCheck;
        this.cancelled = pendingCheck.cancelled();
        this.finder = finder;
        this.outcomes = outcomes;
        this.backlog = backlog;
        this.counters = counters;
    }

    // Any thread may call the methods from here to work().

    /** Returns the arrival of the last cancellation that has been resolved. */
    long resolvedThrough() {
        return resolvedThrough;
    }

    /** Returns how many of a topic's timers have been cancelled or replaced since the shard was opened. */
    public PendingSize cancelledIn(int topic) {
        return cancelledByTopic.of(topic);
    }

    /** Returns whether the resolver's indexes cannot be written and have used up their share of the heap. */
    public boolean isOverloaded() {
        return overloaded;
    }

    /** Runs a task on the resolver's thread, after everything that was posted before it. */
    void post(IoTask task) {
        jobs.add(() -> {
            task.run();
            return true;
        });
        wake();
    }

    void resolveLater(List<Task> tasks) {
        for (int from = 0; from < tasks.size(); from += TASKS_PER_TURN) {
            jobs.add(new Resolution(tasks.subList(from, Math.min(from + TASKS_PER_TURN, tasks.size()))));
        }
        wake();
    }

    // Only the resolver's thread may call the methods from here on.

    @Override
    public long work() throws IOException {
        // A tag can have more timers than the heap holds, so it waits while the index cannot be written.
        boolean blocked = midTag && cancelled.isOverloaded();
        if (!blocked) {
            advanceFirstJob();
        }
        long recordNs = outcomes.work(this::wake);
        boolean hasMore = (!blocked && !jobs.isEmpty()) || maintainIndexes();
        noteOverload();
        if (hasMore || (blocked && !cancelled.isOverloaded())) {
            return BUSY;
        }
        boolean mustRetry = cancelled.hasUnwrittenTables()
                || finder.ids.hashes().hasUnwrittenTables()
                || finder.tags.hashes().hasUnwrittenTables();
        return Math.min(recordNs, mustRetry ? RunSet.RETRY_NS : IDLE);
    }

    private void advanceFirstJob() throws IOException {
        Job first = jobs.peek();
        if (first != null && first.advance()) {
            jobs.remove();
        }
    }

    private boolean maintainIndexes() {
        boolean mergingIds = finder.ids.hashes().maintain();
        boolean mergingTags = finder.tags.hashes().maintain();
        return cancelled.maintain() || mergingIds || mergingTags;
    }

    private void noteOverload() {
        boolean wasOverloaded = overloaded;
        overloaded =
                finder.ids.hashes().isOverloaded() || finder.tags.hashes().isOverloaded() || cancelled.isOverloaded();
        if (wasOverloaded && !overloaded) {
            writes.wakeWriter();
        }
    }

    public void startCounting() {
        counting = true;
    }

    /** Runs every queued task on the caller's thread. The resolver's own thread must not be running. */
    public void catchUp() throws IOException {
        while (!jobs.isEmpty()) {
            advanceFirstJob();
        }
        noteOverload();
    }

    /** Resolves a group of cancellations in order. */
    private final class Resolution implements Job {
        private final List<Task> tasks;
        private int next;

        // These two fields say how far the cancel of a tag has got.
        private long fromPosition;
        private long hits;

        Resolution(List<Task> tasks) {
            this.tasks = tasks;
        }

        @Override
        public boolean advance() throws IOException {
            for (; next < tasks.size(); next++) {
                Task task = tasks.get(next);
                ByteBuffer tag = task.cancellation().tag();
                try (var lease = new MappingLease()) {
                    if (tag == null) {
                        resolve(task, lease);
                    } else if (!resolveSomeOfTag(task, tag, lease)) {
                        return false;
                    }
                }
            }
            resolvedThrough = tasks.get(tasks.size() - 1).cancellation().arrival();
            boolean writerWaits = backlog.isOverfull();
            backlog.resolved(tasks.stream()
                    .mapToLong(task -> task.cancellation().heapBytes())
                    .sum());
            if (writerWaits) {
                writes.wakeWriter();
            }
            return true;
        }

        /** Returns whether all of the tag's timers have been cancelled. */
        private boolean resolveSomeOfTag(Task task, ByteBuffer tag, MappingLease lease) throws IOException {
            Cancellation cancel = task.cancellation();
            TimerFinder.AsOf asOf = task.asOf();
            List<Long> candidates =
                    finder.candidatesByTag(cancel.topic(), tag, fromPosition, cancel.position(), TAGGED_PER_TURN);
            for (long position : candidates) {
                TimerFinder.Found found = finder.byTagAt(position, cancel.topic(), tag, asOf, lease);
                if (found != null) {
                    markCancelled(found.timer(), cancel);
                    hits++;
                }
                fromPosition = position + 1;
            }
            midTag = candidates.size() == TAGGED_PER_TURN;
            if (!midTag) {
                if (fromPosition > 0) {
                    finder.tags.addCancel(cancel);
                }
                count(cancel, hits);
                outcomes.tagResolved(cancel, hits);
                fromPosition = 0;
                hits = 0;
            }
            return !midTag;
        }
    }

    private void resolve(Task task, MappingLease lease) throws IOException {
        Cancellation cancellation = task.cancellation();
        Cancellation.NamedTimer timer = cancellation.timer();
        ByteBuffer id = cancellation.id();
        if (id != null && !cancellation.isContinuation()) {
            Timer found = finder.timerWithId(cancellation.key(), cancellation.topic(), id, task.asOf());
            noteFound(found, cancellation);
            outcomes.idResolved(cancellation, found);
        } else if (timer == null) {
            TimerFinder.Found found =
                    finder.byHandle(requireNonNull(cancellation.cancel()).handle(), task.asOf(), lease);
            noteFound(found == null ? null : found.timer(), cancellation);
            outcomes.handleResolved(cancellation, found == null ? null : found.entry());
        }
        if (timer != null) {
            if (id != null) {
                finder.ids.add(cancellation.key(), id, timer.timer());
            }
            timer.tagKeys().forEach(key -> finder.tags.add(key, cancellation.position()));
        }
    }

    private void noteFound(@Nullable Timer found, Cancellation by) {
        if (found != null) {
            markCancelled(found, by);
        }
        count(by, found == null ? 0 : 1);
    }

    private void markCancelled(Timer timer, Cancellation by) {
        cancelled.add(timer.position(), by);
        cancelledByTopic.add(by.topic(), 1, timer.bytes());
    }

    private void count(Cancellation cancellation, long hits) {
        if (counting) {
            counters.note(cancellation, hits);
        }
    }

    public Map<Integer, PendingSize> cancelledByTopic() {
        return cancelledByTopic.copy(pendingCheck::topicExists);
    }

    OutcomeRecorder outcomes() {
        return outcomes;
    }

    /** Makes the indexes drop their references to entries that cleaning has removed. */
    void sweepSoon() {
        finder.ids.hashes().sweepSoon();
        finder.tags.hashes().sweepSoon();
        cancelled.sweepSoon();
    }

    Capture capture() {
        return new Capture(
                cancelledByTopic(),
                List.of(
                        finder.ids.hashes().capture(),
                        finder.tags.hashes().capture(),
                        cancelled.capture(),
                        outcomes.capture()));
    }

    /** Loads the manifests of the captured parts, each of which has its length in front. */
    void load(Decoder manifests) throws IOException {
        finder.ids.hashes().load(new Decoder(manifests.getBytes()));
        finder.tags.hashes().load(new Decoder(manifests.getBytes()));
        cancelled.load(new Decoder(manifests.getBytes()));
        outcomes.load(new Decoder(manifests.getBytes()));
    }

    void clear() throws IOException {
        finder.ids.hashes().clear();
        finder.tags.hashes().clear();
        cancelled.clear();
    }

    @Override
    public void close() {
        finder.ids.hashes().close();
        finder.tags.hashes().close();
        cancelled.close();
    }
}
