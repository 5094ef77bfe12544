package io.tarry.store;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.tarry.store.log.LogAppender;
import io.tarry.store.log.LogMark;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Whether the writer may decide commands. A store leads once at most: what it has appended and not committed lives on in
 * every state machine, so a deposed one is closed and opened again. Owned by the writer thread, except where a method says
 * otherwise.
 */
final class Leadership {
    /** Commands that find this many frames waiting for a majority gather, and share the next. */
    private static final int MAX_FRAMES_IN_FLIGHT = 32;

    private static final long NEVER = Long.MAX_VALUE;

    /** Null for a node on its own. */
    private final @Nullable SharedLog shared;

    private final LogAppender appender;
    private final Committer committer;
    private final Dispatcher dispatcher;
    private final Runnable onBegin;

    /** The frame that opens the term which this node has won. */
    private long beginsAtIndex = NEVER;

    private long term;
    private boolean paused;
    private volatile boolean leading;
    private volatile boolean resigned;

    Leadership(
            @Nullable SharedLog shared,
            LogAppender appender,
            Committer committer,
            Dispatcher dispatcher,
            Runnable onBegin) {
        this.shared = shared;
        this.appender = appender;
        this.committer = committer;
        this.dispatcher = dispatcher;
        this.onBegin = onBegin;
    }

    /** Any thread may call this. */
    boolean isLeading() {
        return leading && !resigned;
    }

    /** Any thread may call this. */
    boolean hasResigned() {
        return resigned;
    }

    boolean isShared() {
        return shared != null;
    }

    /** Any thread may call this. */
    long keptFrom() {
        return shared == null ? Long.MAX_VALUE : shared.quorum().keptFrom();
    }

    /** Any thread may call this. */
    CompletableFuture<List<Map<Long, ByteBuffer>>> copiesOf(List<Long> positions) {
        return shared == null ? completedFuture(List.of()) : shared.quorum().copiesOf(positions);
    }

    /** Whether the next frame has to wait. */
    boolean isFull() {
        return paused || (shared != null && committer.framesInFlight() >= MAX_FRAMES_IN_FLIGHT);
    }

    /** Everything in the log must have been dispatched. */
    void begin() {
        dispatcher.lead();
        leading = true;
        onBegin.run();
    }

    /** Begins once dispatch has reached the frame that opens the term. */
    void elect(long wonTerm, long openingIndex) {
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
    void pause() {
        paused = true;
    }

    void resume() {
        LogMark end = requireNonNull(shared).end();
        resigned |= end.term() != term;
        appender.continueAfter(end);
        paused = false;
    }

    /** Any thread may call this. */
    void resign() {
        resigned = true;
    }

    /** Called when a frame is in the log, with those of its commands that need not wait for the disk. */
    void appended(LogMark end, List<Command> commands) {
        if (shared != null) {
            if (end.frameIndex() > shared.end().frameIndex()) {
                shared.endsAt(end);
                shared.quorum().propose(end);
            }
            commands.forEach(Command::appended);
        }
    }
}
