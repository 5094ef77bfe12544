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
 * Tracks whether this node is the leader, and so whether the writer may decide commands. A store becomes leader at most
 * once. A leader's uncommitted entries have already changed the appended state of the state machines, so a deposed
 * leader's store is closed and reopened. Owned by the writer thread, except where a method says otherwise.
 */
public final class WriterLeadership {
    /** While this many frames are waiting for a majority, new commands wait too, and then share one frame. */
    private static final int MAX_FRAMES_IN_FLIGHT = 32;

    private static final long NEVER = Long.MAX_VALUE;

    /** Null on a standalone node. */
    private final @Nullable ReplicationState replication;

    private final LogAppender appender;
    private final FrameCommitter committer;
    private final EntryDispatcher dispatcher;
    private final Runnable onBegin;

    /** The index of the first frame of the term that this node has won. */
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

    /** Whether the writer must wait before it starts another frame. */
    boolean mustWait() {
        return paused || (replication != null && committer.framesInFlight() >= MAX_FRAMES_IN_FLIGHT);
    }

    /** Starts to act as the leader. Everything in the log must have been dispatched. */
    public void begin() {
        dispatcher.leadershipBegan();
        leading = true;
        onBegin.run();
    }

    /**
     * Records that this node has won a term. It starts to act as the leader once the term's first frame has been
     * dispatched.
     */
    public void elect(long wonTerm, long openingIndex) {
        term = wonTerm;
        beginsAtIndex = openingIndex;
    }

    /**
     * Starts to act as the leader if the first frame of the won term has been dispatched. Returns whether this call did
     * so.
     */
    boolean advance() {
        if (resigned || committer.committed().frameIndex() < beginsAtIndex) {
            return false;
        }
        beginsAtIndex = NEVER;
        resume();
        begin();
        return true;
    }

    /** Stops the writer from appending, so that the replication layer can append frames of its own. */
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

    /**
     * Proposes a newly appended frame to the cluster. {@code commands} are notified at once, and are empty if the frame
     * requires a flush.
     */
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
