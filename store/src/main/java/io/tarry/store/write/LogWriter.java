package io.tarry.store.write;

import io.tarry.store.command.WriteCommand;
import io.tarry.store.command.WriteRefusal;
import io.tarry.store.env.Agent;
import io.tarry.store.env.Clock;
import io.tarry.store.env.IoTask;
import io.tarry.store.folder.WritePriority;
import io.tarry.store.log.CommitLog;
import io.tarry.store.log.LogAppender;
import io.tarry.store.log.format.LogMark;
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
 * The agent that appends to the log. It puts all waiting commands into one frame, so that they share the cost of a
 * checksum, a wake-up and a flush. As the only writer, it assigns offsets in log order without a lock for each
 * partition.
 */
public final class LogWriter extends Agent {
    private static final Logger LOG = LoggerFactory.getLogger(LogWriter.class);
    /** A frame is closed at this size, so that it is still in the CPU cache when it is checksummed and dispatched. */
    private static final int FRAME_TARGET_BYTES = 512 * 1024;

    private static final int FRAME_MAX_COMMANDS = 4096;
    /**
     * The most bytes that an event loop writes itself. For more, a switch to the writer thread is cheap compared with
     * the write, and lets the two threads work in parallel.
     */
    private static final int BRIEF_BYTES = 32 * 1024;

    private static final long WATCH_NS = TimeUnit.SECONDS.toNanos(1);
    private static final long RETRY_NS = TimeUnit.MILLISECONDS.toNanos(100);
    private static final long NOT_WAITING = Long.MIN_VALUE;

    /** The queue has no bound of its own, because each submitter limits how many requests or steps it has in flight. */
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

    /** The time since which the first waiting command has been blocked, for example by the allocator or an index. */
    private long blockedSinceNs = NOT_WAITING;

    /** Whether the last frame could not be written because the disk is full, and has to be retried. */
    private boolean hasUnwrittenFrame;
    /**
     * Whether the writer thread will wake by itself within {@link #WATCH_NS}. If so, a lent thread need not wake it to
     * check for timeouts and checkpoints.
     */
    private boolean wakesByTimer;

    private boolean wasLent;

    /** The commands of the frame that is finished but not yet published. */
    private List<WriteCommand> finished = List.of();

    private volatile boolean stopped;
    private volatile boolean abandoned;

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

    /** Queues a command without waking the writer. Any thread may call this. */
    public void enqueue(WriteCommand command) {
        if (abandoned) {
            command.refused(WriteRefusal.NOT_LEADER);
            return;
        }
        waiting.add(command);
        if (stopped) {
            refuseWaiting(WriteRefusal.STOPPED);
        }
    }

    /** Runs a task on the writer thread, between two frames. Any thread may call this. */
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

    /** Makes the next frame start a new segment. Call it between two frames. */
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
        boolean hadToWait = leadership.mustWait();
        long sleepNs = decideWaiting(nowNs, /* briefly= */ false);
        boolean appending = appender.openBytes() > 0;
        if (appending) {
            finishFrame(nowNs);
        }
        sleepNs = Math.min(hasUnwrittenFrame ? RETRY_NS : sleepNs, committer.advance(nowNs));
        if (appending) {
            stopwatch.stop(nowNs);
        }
        if (leadership.advance() || (hadToWait && !leadership.mustWait())) {
            sleepNs = BUSY;
        }
        wakesByTimer = wasLent;
        wasLent = false;
        return wakesByTimer ? Math.min(sleepNs, WATCH_NS) : sleepNs;
    }

    /**
     * Appends a few quick commands on a lent thread. It also commits them, unless they or earlier commands have to
     * wait.
     */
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

    /** Decides waiting commands until the frame is full or none is left. Returns how long the writer may sleep. */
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
            return; // The watchdog timed the command out while reserve was waiting for the disk.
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

    /**
     * Reserves room in the open frame, and returns false if the disk is full. Only a large reservation may wait for the
     * disk, so only that releases the lock.
     */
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

    /** Times out or refuses every command, because the writer thread is stuck on the disk. Any thread may call this. */
    public void timeOutCommands() {
        answerAll(WriteRefusal.STALLED);
    }

    /** Like {@link #timeOutCommands}, for a node that gives up the lead. Every later command is refused at once. */
    public void abandonCommands() {
        abandoned = true;
        answerAll(WriteRefusal.NOT_LEADER);
    }

    private void answerAll(WriteRefusal refusal) {
        lock.lock();
        try {
            committer.timeOutCommands();
            decided.forEach(WriteCommand::overdue);
            refuseWaiting(refusal);
        } finally {
            lock.unlock();
        }
    }

    /**
     * Whether the disk has room for this priority. When nothing more can be allocated, only essential writes may use
     * what is left.
     */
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

    /**
     * Writes the finished frame and makes it visible. Returns false if the disk is full. The frame's commands are
     * already decided, so the write must then be retried.
     */
    private boolean publishFrame() {
        try {
            lock.releaseDuring(appender::writeFrame);
        } catch (IOException e) {
            if (!hasUnwrittenFrame) {
                LOG.error("The log cannot grow: {}. Writes are refused until it can; reads go on.", e.getMessage());
                allocator.wake(); // The allocator deletes the reserve file to make room.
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

    /**
     * Writes and flushes the empty frame that begins the term, so that the new leader epoch is durable before any
     * client sees it.
     */
    public void openTerm(long minTerm) throws IOException {
        LogMark last = appender.mark();
        appender.continueAfter(new LogMark(last.position(), last.frameIndex(), Math.max(last.term(), minTerm)));
        log.files().allocateTo(appender.positionAfter(0));
        appender.reserve(0);
        appender.requireFlush();
        lock.lock();
        try {
            finishFrame(clock.monotonicNs());
            appender.writeFrame(); // If finishFrame could not write the frame, this retries and throws.
            publishFrame();
            flusher.flush();
            committer.commitReadyFrames();
        } finally {
            lock.unlock();
        }
    }

    /** Refuses all commands from now on. The writer thread must have stopped. */
    public void stop() {
        stopped = true;
        decided.forEach(WriteCommand::overdue);
        refuseWaiting(WriteRefusal.STOPPED);
    }

    /** Commits the frames that the last flush has made ready. The writer thread must have stopped. */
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
