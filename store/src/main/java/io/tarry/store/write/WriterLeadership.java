package io.tarry.store.write;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.tarry.store.command.WriteCommand;
import io.tarry.store.dispatch.EntryDispatcher;
import io.tarry.store.log.LogAppender;
import io.tarry.store.log.format.LogMark;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Whether the writer may decide commands. A store leads once at most: what it has appended and not committed lives on
 * in every state machine, so a deposed one is closed and opened again. Owned by the writer thread, except where a
 * method says otherwise.
 */
public final class WriterLeadership {
    /** Commands that find this many frames waiting for a majority gather, and share the next. */
    private static final int MAX_FRAMES_IN_FLIGHT = 32;

    private static final long NEVER = Long.MAX_VALUE;

    /** Null for a node on its own. */
    private final @Nullable ReplicationState replication;

    private final LogAppender appender;
    private final FrameCommitter committer;
    private final EntryDispatcher dispatcher;
    private final Runnable onBegin;

    /** The frame that opens the term which this node has won. */
    private long beginsAtIndex = NEVER;

    private long term;
    private boolean paused;
    private volatile boolean leading;
    private volatile boolean resigned;

    public WriterLeadership(
            @Nullable ReplicationState replication,
            LogAppender appender,
            FrameCommitter committer,
            EntryDispatcher dispatcher,
            Runnable onBegin) {
        this.replication = replication;
        this.appender = appender;
        this.committer = committer;
        this.dispatcher = dispatcher;
        this.onBegin = onBegin;
    }

    /** Any thread may call this. */
    public boolean isLeading() {
        return leading && !resigned;
    }

    /** Any thread may call this. */
    public boolean hasResigned() {
        return resigned;
    }

    boolean isReplicated() {
        return replication != null;
    }

    /** Any thread may call this. */
    public long retainedFrom() {
        return replication == null ? Long.MAX_VALUE : replication.quorum().retainedFrom();
    }

    /** Any thread may call this. */
    public CompletableFuture<List<Map<Long, ByteBuffer>>> copiesOf(List<Long> positions) {
        return replication == null
                ? completedFuture(List.of())
                : replication.quorum().copiesOf(positions);
    }

    /** Whether the next frame has to wait. */
    boolean mustWait() {
        return paused || (replication != null && committer.framesInFlight() >= MAX_FRAMES_IN_FLIGHT);
    }

    /** Everything in the log must have been dispatched. */
    public void begin() {
        dispatcher.leadershipBegan();
        leading = true;
        onBegin.run();
    }

    /** Begins once dispatch has reached the frame that opens the term. */
    public void elect(long wonTerm, long openingIndex) {
        term = wonTerm;
        beginsAtIndex = openingIndex;
    }

    /** Returns whether this has just begun to lead. */
    boolean advance() {
        if (resigned || committer.committed().frameIndex() < beginsAtIndex) {
            return false;
        }
        beginsAtIndex = NEVER;
        resume();
        begin();
        return true;
    }

    /** Leaves the end of the log to the cluster, which has frames of its own to add. */
    public void pause() {
        paused = true;
    }

    public void resume() {
        LogMark end = requireNonNull(replication).end();
        resigned |= end.term() != term;
        appender.continueAfter(end);
        paused = false;
    }

    /** Any thread may call this. */
    public void resign() {
        resigned = true;
    }

    /** Called when a frame is in the log, with those of its commands that need not wait for the disk. */
    void appended(LogMark end, List<WriteCommand> commands) {
        if (replication != null) {
            if (end.frameIndex() > replication.end().frameIndex()) {
                replication.setEnd(end);
                replication.quorum().propose(end);
            }
            commands.forEach(WriteCommand::appended);
        }
    }
}
