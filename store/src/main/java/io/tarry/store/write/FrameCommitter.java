package io.tarry.store.write;

import io.tarry.store.command.WriteCommand;
import io.tarry.store.dispatch.CheckpointCapture;
import io.tarry.store.dispatch.EntryDispatcher;
import io.tarry.store.env.Agent;
import io.tarry.store.file.NoRoomException;
import io.tarry.store.log.CommitLog;
import io.tarry.store.log.LogAppender;
import io.tarry.store.log.LogReader;
import io.tarry.store.log.format.LogMark;
import io.tarry.store.monitor.InternalErrors;
import io.tarry.store.recovery.Checkpointer;
import io.tarry.store.recovery.LogRecovery;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Tracks frames from append to commit. Frames commit in log order. Each commits as soon as it is as durable as it asked
 * to be or, in a cluster, as soon as a majority has it. Committing a frame dispatches its entries and completes its
 * commands. This class also starts the checkpoints. Owned by the writer thread.
 */
public final class FrameCommitter {
    /** How long a write may wait before it times out. */
    static final long TIMEOUT_NS = TimeUnit.SECONDS.toNanos(15);

    /** The longest time between checkpoints. It lets a log with little traffic restart with nothing to replay. */
    private static final long CHECKPOINT_INTERVAL_NS = TimeUnit.SECONDS.toNanos(30);

    private static final long RETRY_NS = TimeUnit.SECONDS.toNanos(1);
    private static final Logger LOG = LoggerFactory.getLogger(FrameCommitter.class);

    /**
     * The commands of one uncommitted frame. If none of them added an entry, {@code end} is the end of the previous
     * frame.
     */
    private record Uncommitted(LogMark end, boolean awaitsFlush, List<WriteCommand> commands, long appendedNs) {}

    /** How many bytes a follower that is catching up dispatches before it returns to its other work. */
    private static final long STEP_BYTES = 4 << 20;

    private final CommitLog log;
    private final LogAppender appender;
    private final LogReader reader;
    private final EntryDispatcher dispatcher;
    private final Checkpointer checkpointer;
    private final CommandLock lock;
    private final InternalErrors errors;
    private final long checkpointBytes;
    private final Deque<Uncommitted> uncommitted = new ArrayDeque<>();

    private long checkpointedEnd;
    private long checkpointedNs;
    private boolean stalled;
    /** Whether dispatch is paused in the middle of a frame. The reader is then on the next entry to dispatch. */
    private boolean midFrame;

    /** Whether dispatch is paused because that entry's ConsumeQueue could not grow. */
    private boolean awaitsRoom;
    /** Completes with the next checkpoint. Null unless a checkpoint has been requested. */
    private @Nullable CompletableFuture<LogMark> requested;

    private volatile LogMark committed;

    /** The Raft commit index: the last frame that a majority is known to have. Null on a standalone node. */
    private final @Nullable LongSupplier commitIndex;

    public FrameCommitter(
            CommitLog log,
            LogAppender appender,
            LogRecovery.Result recovered,
            EntryDispatcher dispatcher,
            Checkpointer checkpointer,
            CommandLock lock,
            InternalErrors errors,
            long checkpointBytes,
            @Nullable LongSupplier commitIndex,
            long nowNs) {
        this.commitIndex = commitIndex;
        this.committed = recovered.dispatchedEnd();
        this.log = log;
        this.appender = appender;
        this.reader = log.readFrom(recovered.dispatchedEnd());
        this.dispatcher = dispatcher;
        this.checkpointer = checkpointer;
        this.lock = lock;
        this.errors = errors;
        this.checkpointBytes = checkpointBytes;
        this.checkpointedEnd = recovered.replayedFrom();
        this.checkpointedNs = nowNs;
    }

    /** The end of the last frame that has been completely dispatched. Any thread may call this. */
    public LogMark committed() {
        return committed;
    }

    /** Completes when a checkpoint that was captured after this call is durable. */
    public CompletableFuture<LogMark> requestCheckpoint() {
        if (requested == null) {
            requested = new CompletableFuture<>();
        }
        return requested;
    }

    void add(LogMark end, boolean awaitsFlush, List<WriteCommand> commands, long nowNs) {
        uncommitted.add(new Uncommitted(end, awaitsFlush, commands, nowNs));
    }

    /** Whether the oldest uncommitted frame has waited too long. */
    boolean isStalled() {
        return stalled;
    }

    /** Whether every frame has committed. */
    boolean isIdle() {
        return uncommitted.isEmpty();
    }

    int framesInFlight() {
        return uncommitted.size();
    }

    /** Whether dispatch is between two frames, so that the state machines are exactly at {@link #committed}. */
    public boolean isBetweenFrames() {
        return !midFrame;
    }

    /** Whether enough has been written for a checkpoint to be taken now. */
    boolean isCheckpointDue() {
        return reader.position() - checkpointedEnd >= checkpointBytes && !checkpointer.isBusy();
    }

    /** Whether an index needs appends to pause. */
    boolean isBehind() {
        return dispatcher.isBehind();
    }

    /**
     * Commits the frames that are ready, checks for a timeout, and starts a checkpoint if one is due. Returns the
     * nanoseconds until it has to be called again.
     */
    long advance(long nowNs) throws IOException {
        boolean finished = tryCommit();
        long sleepNs = Math.min(checkForStall(nowNs), finished ? checkpointIfDue(nowNs) : RETRY_NS);
        return finished && canFollow(commitIndex == null ? 0 : commitIndex.getAsLong()) ? Agent.BUSY : sleepNs;
    }

    /**
     * Commits the frames that are ready. Returns false if it had to pause within a frame, because a queue cannot grow
     * or an index is behind.
     */
    boolean tryCommit() throws IOException {
        try {
            commitReadyFrames();
        } catch (NoRoomException e) {
            if (!awaitsRoom) {
                LOG.error("The queues cannot grow: {}. All writes wait until space is freed.", e.getMessage());
            }
            awaitsRoom = true;
            pause();
        }
        return !midFrame;
    }

    void commitReadyFrames() throws IOException {
        long knownCommitIndex = commitIndex == null ? 0 : commitIndex.getAsLong();
        for (Uncommitted oldest; (oldest = uncommitted.peek()) != null && isReady(oldest, knownCommitIndex); ) {
            while (midFrame || reader.frameIndex() < oldest.end().frameIndex()) {
                lock.releaseDuring(this::dispatchFrame);
                if (midFrame) {
                    return;
                }
            }
            uncommitted.remove();
            oldest.commands().forEach(this::answer);
        }
        stalled &= !uncommitted.isEmpty();
        for (long stepEnd = reader.position() + STEP_BYTES;
                midFrame || (canFollow(knownCommitIndex) && reader.position() < stepEnd); ) {
            lock.releaseDuring(this::dispatchFrame);
            if (midFrame) {
                return;
            }
        }
    }

    /**
     * Tells a command that it has committed. Its entries are already applied, so an exception here affects only its
     * sender.
     */
    private void answer(WriteCommand command) {
        try {
            command.committed();
        } catch (RuntimeException e) {
            errors.report("The answer to a write", e);
        }
    }

    private boolean isReady(Uncommitted frame, long knownCommitIndex) {
        return commitIndex == null
                ? frame.end().position() <= (frame.awaitsFlush() ? log.flushedEnd() : log.end())
                : frame.end().frameIndex() <= knownCommitIndex;
    }

    /** Whether there is a committed frame from a leader left to dispatch, and no index is behind. */
    private boolean canFollow(long knownCommitIndex) {
        return reader.frameIndex() < knownCommitIndex && !dispatcher.isBehind();
    }

    private void dispatchFrame() throws IOException {
        if (!midFrame) {
            enterFrame();
        }
        for (boolean onEntry = midFrame || reader.nextEntry(); onEntry; onEntry = reader.nextEntry()) {
            if (dispatcher.mustPauseBefore(reader)) {
                pause();
                return;
            }
            dispatcher.dispatchEntry(reader);
        }
        dispatcher.endFrame();
        midFrame = false;
        awaitsRoom = false;
        committed = reader.mark();
    }

    private void pause() {
        midFrame = true;
        reader.leaveCopy();
    }

    /**
     * Commits all frames that are ready, and does the indexes' background work on this thread. The indexes' own threads
     * must not be running.
     */
    void commitRest() throws IOException {
        do {
            dispatcher.catchUp();
            commitReadyFrames();
        } while (midFrame);
    }

    private void enterFrame() {
        ByteBuffer copy = appender.copyOf(reader.frameIndex() + 1);
        if (copy == null) {
            reader.nextFrame();
        } else {
            reader.nextFrame(copy, appender.end());
        }
    }

    private long checkForStall(long nowNs) {
        Uncommitted oldest = uncommitted.peek();
        if (oldest == null || stalled) {
            return Agent.IDLE;
        }
        long leftNs = TIMEOUT_NS - (nowNs - oldest.appendedNs());
        if (leftNs <= 0) {
            LOG.warn(
                    "A write has waited {} seconds for {}. Writes time out or are refused until it commits.",
                    TimeUnit.NANOSECONDS.toSeconds(TIMEOUT_NS),
                    commitIndex == null ? "the disk" : "the disks of a majority of the nodes");
            timeOutCommands();
        }
        return Math.max(leftNs, Agent.BUSY);
    }

    /** Tells every uncommitted command that it is overdue. */
    public void timeOutCommands() {
        if (!stalled) {
            stalled = true;
            uncommitted.forEach(frame -> frame.commands().forEach(WriteCommand::overdue));
        }
    }

    private long checkpointIfDue(long nowNs) {
        long newBytes = reader.position() - checkpointedEnd;
        if ((newBytes == 0 && requested == null) || checkpointer.isBusy()) {
            return Agent.IDLE;
        }
        long leftNs = CHECKPOINT_INTERVAL_NS - (nowNs - checkpointedNs);
        if (leftNs > 0 && newBytes < checkpointBytes && requested == null) {
            return leftNs;
        }
        CheckpointCapture capture = capture();
        if (requested != null) {
            var unused = capture.durable().thenAccept(requested::complete);
            requested = null;
        }
        checkpointer.submit(capture);
        checkpointedEnd = reader.position();
        checkpointedNs = nowNs;
        return Agent.IDLE;
    }

    public CheckpointCapture capture() {
        return dispatcher.capture(reader.mark());
    }
}
