package io.tarry.store.write;

import io.tarry.store.command.WriteCommand;
import io.tarry.store.command.WriteRefusal;
import io.tarry.store.env.Agent;
import io.tarry.store.env.Clock;
import io.tarry.store.env.IoTask;
import io.tarry.store.folder.WritePriority;
import io.tarry.store.log.CommitLog;
import io.tarry.store.log.LogAppender;
import io.tarry.store.monitor.DurationHistogram;
import io.tarry.store.monitor.InternalErrors;
import io.tarry.store.monitor.Stopwatch;
import io.tarry.store.monitor.ThrottledLog;
import java.io.IOException;
import java.io.SyncFailedException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import org.jctools.queues.MpscUnboundedArrayQueue;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The one agent that appends. It takes all waiting commands and makes them one frame, so the cost of a checksum, a
 * wake-up and a flush is shared, and offsets are assigned in log order without a lock.
 */
public final class LogWriter extends Agent {
    private static final Logger LOG = LoggerFactory.getLogger(LogWriter.class);
    /** A frame is closed at this size, so that its checksum and dispatch find it in the processor's cache. */
    private static final int FRAME_TARGET_BYTES = 256 * 1024;

    private static final int FRAME_MAX_COMMANDS = 4096;
    /** Beyond this, handing work to the writer's own thread costs little beside the work, and lets the two overlap. */
    private static final int BRIEF_BYTES = 32 * 1024;

    private static final long WATCH_NS = TimeUnit.SECONDS.toNanos(1);
    private static final long RETRY_NS = TimeUnit.MILLISECONDS.toNanos(100);
    private static final long NOT_WAITING = Long.MIN_VALUE;

    /** Bounded by those who submit: each has a limit on its requests or steps in flight. */
    private final Queue<WriteCommand> waiting = new MpscUnboundedArrayQueue<>(1024);

    private final Queue<Runnable> tasks = new ConcurrentLinkedQueue<>();
    private final CommitLog log;
    private final LogAppender appender;
    private final FrameCommitter committer;
    private final LogFlusher flusher;
    private final SegmentAllocator allocator;
    private final Clock clock;
    private final Stopwatch stopwatch;
    private final WriterLeadership leadership;
    private final CommandLock lock;
    private final InternalErrors errors;
    private final ThrottledLog noRoomLog;

    private List<WriteCommand> decided = new ArrayList<>();

    /** Since when the first command has been waiting for the allocator or an index. */
    private long blockedSinceNs = NOT_WAITING;

    /** Whether the last frame found the disk full, and has yet to be written. */
    private boolean hasUnwrittenFrame;
    /** Whether the writer's own thread will wake by itself within a time-out, to see to what a lent one left. */
    private boolean wakesByTimer;

    private boolean wasLent;

    /** The commands of the frame that is finished, and has yet to be published. */
    private List<WriteCommand> finished = List.of();

    private volatile boolean stopped;

    public LogWriter(
            CommitLog log,
            LogAppender appender,
            FrameCommitter committer,
            LogFlusher flusher,
            SegmentAllocator allocator,
            WriterLeadership leadership,
            CommandLock lock,
            InternalErrors errors,
            Clock clock,
            DurationHistogram timings) {
        this.leadership = leadership;
        this.lock = lock;
        this.errors = errors;
        this.noRoomLog = new ThrottledLog(LOG, clock::monotonicNs);
        this.stopwatch = new Stopwatch("An append", clock, timings);
        this.log = log;
        this.appender = appender;
        this.committer = committer;
        this.flusher = flusher;
        this.allocator = allocator;
        this.clock = clock;
    }

    /** Any thread may call this. */
    public void enqueue(WriteCommand command) {
        waiting.add(command);
        if (stopped) {
            refuseWaiting(WriteRefusal.STOPPED);
        }
    }

    /** Runs a chore between two frames. Any thread may call this. */
    public CompletableFuture<IoTask> run(IoTask task) {
        var done = new CompletableFuture<IoTask>();
        tasks.add(() -> {
            try {
                task.run();
                done.complete(task);
            } catch (SyncFailedException e) {
                throw new UncheckedIOException(e);
            } catch (IOException e) {
                done.completeExceptionally(e);
            }
        });
        wake();
        return done;
    }

    /** Has the next frame start a new segment. Call it between two frames. */
    public void seal() {
        appender.seal();
        allocator.sealed();
    }

    @Override
    public long work() throws IOException {
        lock.lock();
        try {
            return takeTurn();
        } finally {
            lock.unlock();
        }
    }

    private long takeTurn() throws IOException {
        long nowNs = clock.monotonicNs();
        if (hasUnwrittenFrame && !publishFrame()) {
            refuseWaiting(WriteRefusal.DISK_FULL);
            return Math.min(RETRY_NS, committer.advance(nowNs));
        }
        for (Runnable task; (task = tasks.poll()) != null; ) {
            task.run();
        }
        boolean wasFull = leadership.mustWait();
        long sleepNs = decideWaiting(nowNs, /* briefly= */ false);
        boolean appending = appender.openBytes() > 0;
        if (appending) {
            finishFrame(nowNs);
        }
        sleepNs = Math.min(hasUnwrittenFrame ? RETRY_NS : sleepNs, committer.advance(nowNs));
        if (appending) {
            stopwatch.stop(nowNs);
        }
        if (leadership.advance() || (wasFull && !leadership.mustWait())) {
            sleepNs = BUSY;
        }
        wakesByTimer = wasLent;
        wasLent = false;
        return wakesByTimer ? Math.min(sleepNs, WATCH_NS) : sleepNs;
    }

    /** Appends a few quick commands, and commits them unless they or earlier ones wait for the disk. */
    @Override
    public boolean workBriefly() throws IOException {
        lock.lock();
        try {
            return takeBriefTurn();
        } finally {
            lock.unlock();
        }
    }

    private boolean takeBriefTurn() throws IOException {
        if (hasUnwrittenFrame) {
            return true;
        }
        wasLent = true;
        long nowNs = clock.monotonicNs();
        boolean nothingEarlier = committer.isIdle();
        boolean leftSome = decideWaiting(nowNs, /* briefly= */ true) != IDLE;
        boolean appending = appender.openBytes() > 0;
        if (appending) {
            finishFrame(nowNs);
        }
        boolean stuck = hasUnwrittenFrame || (nothingEarlier && !committer.tryCommit());
        if (appending) {
            stopwatch.stop(nowNs);
        }
        return leftSome || stuck || !wakesByTimer || committer.isCheckpointDue();
    }

    /** Fills at most one frame. */
    private long decideWaiting(long nowNs, boolean briefly) {
        boolean mustWait = committer.isBehind() || leadership.mustWait();
        for (int taken = 0; taken < FRAME_MAX_COMMANDS; taken++) {
            WriteCommand command = waiting.peek();
            if (command == null) {
                return IDLE;
            }
            if (!leadership.isLeading() && appender.openBytes() == 0) {
                waiting.remove().refused(WriteRefusal.NOT_LEADER);
                continue;
            }
            int bytes;
            try {
                bytes = command.maxBytes();
            } catch (RuntimeException e) {
                fail(waiting.remove(), e);
                continue;
            }
            boolean tooSlow = briefly && (!command.isQuick() || bytes > BRIEF_BYTES - appender.openBytes());
            if (tooSlow || appender.openBytes() >= FRAME_TARGET_BYTES || appender.mustFinishBefore(bytes)) {
                return BUSY;
            }
            if (bytes > log.maxEntryBytes()) {
                waiting.remove().refused(WriteRefusal.TOO_LARGE);
            } else if (committer.isStalled()) {
                waiting.remove().refused(WriteRefusal.STALLED);
            } else if (!admits(command.priority())) {
                waiting.remove().refused(WriteRefusal.DISK_FULL);
            } else if (!mustWait && allocator.hasAllocated(appender.positionAfter(bytes))) {
                blockedSinceNs = NOT_WAITING;
                decideFirst(command, bytes);
            } else if (allocator.isFull()) {
                waiting.remove().refused(WriteRefusal.DISK_FULL);
            } else if (remainingWaitNs(nowNs) > 0) {
                return remainingWaitNs(nowNs);
            } else {
                waiting.remove().refused(WriteRefusal.STALLED);
            }
        }
        return BUSY;
    }

    private void decideFirst(WriteCommand command, int bytes) {
        boolean hasRoom = reserve(bytes);
        if (!command.equals(waiting.peek())) {
            return; // It has timed out while the disk was making room.
        }
        waiting.remove();
        if (!hasRoom) {
            command.refused(WriteRefusal.DISK_FULL);
            return;
        }
        decided.add(command);
        try {
            command.decide(appender);
        } catch (RuntimeException e) {
            if (appender.commandHasChanges()) {
                throw e;
            }
            fail(decided.remove(decided.size() - 1), e);
        }
    }

    /** Returns false if the disk has no room. Only a large frame makes the disk work here. */
    private boolean reserve(int bytes) {
        try {
            if (bytes < FRAME_TARGET_BYTES) {
                appender.reserve(bytes);
            } else {
                lock.releaseDuring(() -> appender.reserve(bytes));
            }
            return true;
        } catch (IOException e) {
            noRoomLog.error("A write of {} bytes is refused, because the log cannot grow: {}.", bytes, e.getMessage());
            allocator.wake();
            return false;
        }
    }

    private void fail(WriteCommand command, RuntimeException cause) {
        errors.report("A write", cause);
        command.refused(WriteRefusal.FAILED);
    }

    /** Answers every command, because the writer hangs on the disk and cannot. Any thread may call this. */
    public void timeOutCommands() {
        lock.lock();
        try {
            committer.timeOutCommands();
            decided.forEach(WriteCommand::overdue);
            refuseWaiting(WriteRefusal.STALLED);
        } finally {
            lock.unlock();
        }
    }

    /** When nothing more can be allocated, what is left is for essential writes. */
    private boolean admits(WritePriority priority) {
        return priority == WritePriority.ESSENTIAL || (allocator.space().admits(priority) && !allocator.isFull());
    }

    private long remainingWaitNs(long nowNs) {
        if (blockedSinceNs == NOT_WAITING) {
            blockedSinceNs = nowNs;
        }
        return FrameCommitter.TIMEOUT_NS - (nowNs - blockedSinceNs);
    }

    private void finishFrame(long nowNs) {
        appender.finishFrame();
        committer.add(appender.mark(), appender.isFlushRequired(), decided, nowNs);
        finished = decided;
        decided = new ArrayList<>();
        publishFrame();
    }

    /** Returns false if the disk has no room. The frame's commands are decided, so it must then be tried again. */
    private boolean publishFrame() {
        try {
            lock.releaseDuring(appender::writeFrame);
        } catch (IOException e) {
            if (!hasUnwrittenFrame) {
                LOG.error("The log cannot grow: {}. Writes are refused until it can; reads go on.", e.getMessage());
                allocator.wake(); // It gives up the reserve.
            }
            hasUnwrittenFrame = true;
            return false;
        }
        hasUnwrittenFrame = false;
        log.publish(appender.end());
        flusher.appended(appender.end(), appender.isFlushRequired() && !leadership.isReplicated());
        leadership.appended(appender.mark(), appender.isFlushRequired() ? List.of() : finished);
        finished = List.of();
        allocator.appended();
        if (appender.segmentBytes() >= allocator.space().maxFileBytes() && admits(WritePriority.RELEASE)) {
            seal();
        }
        return true;
    }

    /** Writes the empty frame that opens the term, and has it on disk before any client can see the new epoch. */
    public void openTerm() throws IOException {
        log.files().allocateTo(appender.positionAfter(0));
        appender.reserve(0);
        appender.requireFlush();
        lock.lock();
        try {
            finishFrame(clock.monotonicNs());
            appender.writeFrame(); // Throws if that found no room.
            publishFrame();
            flusher.flush();
            committer.commitReadyFrames();
        } finally {
            lock.unlock();
        }
    }

    /** Refuses all commands from now on. The thread must have stopped. */
    public void stop() {
        stopped = true;
        decided.forEach(WriteCommand::overdue);
        refuseWaiting(WriteRefusal.STOPPED);
    }

    /** Commits the frames that the last flush has made ready. The thread must have stopped. */
    public void commitRest() throws IOException {
        lock.lock();
        try {
            committer.commitRest();
        } finally {
            lock.unlock();
        }
    }

    private synchronized void refuseWaiting(WriteRefusal refusal) {
        for (WriteCommand command; (command = waiting.poll()) != null; ) {
            command.refused(refusal);
        }
    }
}
