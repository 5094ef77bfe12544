package io.tarry.server.backup;

import io.tarry.broker.Broker;
import io.tarry.server.ops.Futures;
import io.tarry.store.folder.DataFolder;
import io.tarry.store.folder.WritePriority;
import io.tarry.store.replica.LogCopy;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The backups that are reading one shard's log. A backup never stops cleaning, but the files that cleaning deletes keep their disk space until its
 * session ends. So a session is ended when it is idle, or has held such files for too long. The backup then opens another, and keeps what it has.
 * Thread-safe.
 */
public final class BackupSessions implements AutoCloseable {
    static final Duration MAX_IDLE = Duration.ofMinutes(2);
    static final Duration MAX_HOLD = Duration.ofMinutes(15);

    private static final Logger LOG = LoggerFactory.getLogger(BackupSessions.class);

    /** Each session keeps a snapshot on the heap. */
    private static final int MAX_SESSIONS = 2;

    /** A session that has been idle for this long most likely belongs to a killed backup, and gives way to a new one. */
    private static final Duration ABANDONED_AFTER = Duration.ofSeconds(5);

    /** How long the other shards have for capturing their logs, after shard 0. */
    private static final Duration MAX_CAPTURE = Duration.ofSeconds(10);

    private final Broker broker;

    /** Until when a backup holds back commits and metadata, and its session once it has one. Guarded by this. */
    private long holdEndNs;

    private @Nullable BackupSession holder;

    /** Guarded by this. */
    private final List<BackupSession> sessions = new ArrayList<>();

    /** Guarded by this. */
    private boolean closed;

    /** Guarded by this. */
    private boolean isCheckScheduled;

    public BackupSessions(Broker broker) {
        this.broker = broker;
        holdEndNs = broker.env().clock().monotonicNs();
    }

    /**
     * Captures the log as it is now. The call blocks until the writer has done that.
     *
     * <p>With several shards, shard 0 is captured first. Until its session is {@linkplain #confirm confirmed}, no transaction that spans shards
     * commits, and no other shard gets new metadata. The logs of all shards that are captured meanwhile therefore fit together.
     */
    public BackupSession open() {
        if (broker.sharding().number() > 0 || !broker.sharding().directory().isSharded()) {
            return capture();
        }
        beginHold();
        try {
            broker.sharding().holdMetadataFor(MAX_CAPTURE);
            Futures.await(broker.transactions().holdCommitsFor(MAX_CAPTURE));
            BackupSession session = capture();
            noteHolder(session);
            return session;
        } catch (RuntimeException e) {
            endHold();
            throw e;
        }
    }

    private synchronized void beginHold() {
        if (isHolding()) {
            throw Errors.THROTTLING_QUOTA_EXCEEDED.exception("Another backup is starting. Try again.");
        }
        holdEndNs = broker.env().clock().monotonicNs() + MAX_CAPTURE.toNanos();
        holder = null;
    }

    private synchronized void noteHolder(BackupSession session) {
        holder = session;
    }

    private synchronized boolean isHolding() {
        return broker.env().clock().monotonicNs() - holdEndNs < 0;
    }

    private synchronized void endHold() {
        holder = null;
        holdEndNs = broker.env().clock().monotonicNs();
        broker.sharding().holdMetadataFor(Duration.ZERO);
        var unused = broker.transactions().holdCommitsFor(Duration.ZERO);
    }

    /** Lets the cluster go on after all shards have been captured. Throws if it has gone on already, so that the captures may not fit together. */
    public void confirm(BackupSession session) {
        if (!broker.sharding().directory().isSharded()) {
            return;
        }
        // A commit proves that this node has led all along, so that no other coordinator has been at work.
        Futures.await(broker.writes().commitEmptyFrame());
        synchronized (this) {
            if (!session.equals(holder) || !isHolding()) {
                throw Errors.REQUEST_TIMED_OUT.exception(
                        "The shards could not all be captured within " + MAX_CAPTURE.toSeconds() + " seconds.");
            }
            endHold();
        }
    }

    private BackupSession capture() {
        LogCopy copy = Futures.await(broker.copyLog().exceptionally(failure -> {
            throw Errors.KAFKA_STORAGE_ERROR.exception("The log cannot be copied just now. "
                    + Errors.maybeUnwrapException(failure).getMessage());
        }));
        return add(copy);
    }

    synchronized BackupSession add(LogCopy copy) {
        var session =
                new BackupSession(copy, broker.storeReader().log(), broker.env().clock());
        if (sessions.size() == MAX_SESSIONS) {
            sessions.stream()
                    .max(Comparator.comparing(BackupSession::idleTime))
                    .filter(idlest -> idlest.idleTime().compareTo(ABANDONED_AFTER) > 0)
                    .ifPresent(this::end);
        }
        if (closed || sessions.size() == MAX_SESSIONS) {
            session.close();
            throw closed
                    ? BackupSession.ended()
                    : Errors.THROTTLING_QUOTA_EXCEEDED.exception(
                            MAX_SESSIONS + " other backups are running. Wait for one to end.");
        }
        sessions.add(session);
        scheduleCheck();
        return session;
    }

    /** Throws if the session has ended. */
    public synchronized BackupSession get(String id) {
        return sessions.stream()
                .filter(session -> session.id().equals(id))
                .findAny()
                .orElseThrow(BackupSession::ended);
    }

    public synchronized void end(BackupSession session) {
        sessions.remove(session);
        session.close();
        if (session.equals(holder) && !closed) {
            endHold();
        }
    }

    private void scheduleCheck() {
        if (!isCheckScheduled && !sessions.isEmpty()) {
            isCheckScheduled = true;
            CompletableFuture.delayedExecutor(1, TimeUnit.SECONDS).execute(this::checkAndRepeat);
        }
    }

    private synchronized void checkAndRepeat() {
        isCheckScheduled = false;
        check();
        scheduleCheck();
    }

    /** Ends the sessions that have been idle for too long, or stand in the way of cleaning. */
    synchronized void check() {
        for (BackupSession session : List.copyOf(sessions)) {
            if (session.idleTime().compareTo(MAX_IDLE) > 0) {
                LOG.warn("A backup has stopped without finishing.");
                end(session);
            } else if (!holdsDeletedFiles(session)) {
                session.noteHoldsNoDeletedFiles();
            } else if (session.holdTime().compareTo(MAX_HOLD) > 0
                    || !broker.storeStatus().space().admits(WritePriority.PRODUCE)) {
                LOG.info(
                        "Taking back the space of cleaned files that a backup was holding. The backup goes on from a newer state of the log.");
                end(session);
            }
        }
    }

    private boolean holdsDeletedFiles(BackupSession session) {
        Set<String> present = broker.storeReader().log().allSegments().stream()
                .flatMap(segment -> segment.files().stream())
                .map(file -> DataFolder.COMMIT_LOG + "/" + file.path().getFileName())
                .collect(Collectors.toSet());
        return session.parts().stream()
                .anyMatch(part -> part.name().startsWith(DataFolder.COMMIT_LOG) && !present.contains(part.name()));
    }

    @Override
    public synchronized void close() {
        closed = true;
        List.copyOf(sessions).forEach(this::end);
    }
}
