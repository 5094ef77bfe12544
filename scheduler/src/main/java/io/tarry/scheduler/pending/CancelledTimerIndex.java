package io.tarry.scheduler.pending;

import io.tarry.scheduler.entry.CancelEntry;
import io.tarry.scheduler.entry.Cancellation;
import io.tarry.scheduler.entry.TimerEntry;
import io.tarry.scheduler.entry.TimerKeys;
import io.tarry.store.codec.Decoder;
import io.tarry.store.dispatch.LogIndex;
import io.tarry.store.env.Environment;
import io.tarry.store.file.MappingLease;
import io.tarry.store.hash.HashIndex;
import io.tarry.store.log.CommitLog;
import io.tarry.store.sorted.IndexStorage;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;

/**
 * Knows which timers were cancelled or replaced, and which log entries have to stay so that a rebuild agrees.
 * The {@link CancelResolver} fills it, and any thread may read it. It is a cache of the log.
 *
 * <p>One {@link HashIndex} holds three kinds of pair. Each value is a position in the log, so a pair is dropped once
 * cleaning has dropped the entry there.
 *
 * <ul>
 *   <li>From a cancelled timer's position to that position.
 *   <li>From the arrival of an entry that cancelled a timer: to the timer if the entry named a handle or a tag, and otherwise to the
 *       entry itself.
 *   <li>From a topic and an id to the id's <em>chain</em>: the entries that cancelled a timer by that id, and those timers.
 * </ul>
 *
 * <p>In a rebuild, any later entry of a chain cancels an earlier timer that is still in the log. So only the newest entry
 * of a chain has to stay, and an id that is replaced a million times keeps one record.
 */
public final class CancelledTimerIndex implements AutoCloseable {
    /**
     * Spreads positions and arrivals over the 48 bits of a hash that the index keeps. Those 48 bits of it form an odd
     * number, so no two inputs collide.
     */
    private static final long SPREAD = 0x9e3779b97f4bL << 16;

    private static final long NONE = -1;

    private final CommitLog log;
    private final ReadWriteLock lock = new ReentrantReadWriteLock();
    private final HashIndex index;

    /**
     * True until the first cancelled timer is added or loaded. A broker that sees no cancels then never takes the lock.
     */
    private volatile boolean empty = true;

    public CancelledTimerIndex(IndexStorage store, Environment env) {
        log = store.log();
        // The name is that of a folder in released data, so it cannot change.
        index = new HashIndex(store, env, "victims", (hash, value) -> log.has(positionOf(value)));
    }

    private static long timerKey(long position) {
        return 2 * position * SPREAD;
    }

    private static long cancellationKey(long arrival) {
        return (2 * arrival + 1) * SPREAD;
    }

    /**
     * Encodes a value of the index: an entry's position, and one bit that says whether the entry is a cancel or a
     * timer.
     */
    private static long valueOf(long position, boolean isCancel) {
        return position << 1 | (isCancel ? 1 : 0);
    }

    private static long positionOf(long value) {
        return value >>> 1;
    }

    private static boolean isCancel(long value) {
        return (value & 1) != 0;
    }

    void add(long timerPosition, Cancellation by) {
        long timer = valueOf(timerPosition, /* isCancel= */ false);
        long canceller = valueOf(by.position(), by.cancel() != null);
        lock.writeLock().lock();
        try {
            empty = false;
            index.add(timerKey(timerPosition), timer);
            index.add(cancellationKey(by.arrival()), by.id() == null ? timer : canceller);
            if (by.id() != null) {
                index.add(by.key(), timer);
                index.add(by.key(), canceller);
            }
        } finally {
            lock.writeLock().unlock();
        }
    }

    /**
     * Returns whether the timer at a position was cancelled or replaced. The answer may turn to false once cleaning has
     * removed the timer's entry.
     */
    public boolean contains(long timerPosition) throws IOException {
        return !empty && newest(timerKey(timerPosition), value -> positionOf(value) == timerPosition) != NONE;
    }

    /**
     * Returns whether the entry with this arrival cancelled a timer. The answer is only reliable until cleaning has
     * removed both entries.
     */
    public boolean cancelledAny(long arrival) throws IOException {
        return !empty && newest(cancellationKey(arrival), value -> true) != NONE;
    }

    /** Returns whether the cancel of a handle or a tag has to stay in the log, which it does while any timer that it cancelled is there. */
    public boolean hasCancelledTimerInLog(long arrival) throws IOException {
        return !empty && newest(cancellationKey(arrival), value -> log.has(positionOf(value))) != NONE;
    }

    /**
     * Returns whether an entry that cancelled a timer by its id has to stay in the log. It does if it is the newest
     * entry of its chain, and an earlier entry of that chain is still in the log.
     */
    public boolean isNeededById(int topic, ByteBuffer id, long position) throws IOException {
        long deciding = newest(
                TimerKeys.ofId(topic, id),
                value -> positionOf(value) > position
                        ? hasId(value, topic, id)
                        : positionOf(value) < position && log.has(positionOf(value)));
        return deciding != NONE && positionOf(deciding) < position;
    }

    /**
     * Reads an entry to check that it really has this id. Two ids can share a hash, and a newer entry of the other id
     * would not keep this id's timers cancelled.
     */
    private boolean hasId(long value, int topic, ByteBuffer id) throws IOException {
        try (var lease = new MappingLease()) {
            if (!isCancel(value)) {
                TimerEntry timer = TimerEntry.readAlone(log, positionOf(value), lease);
                return timer != null && timer.topic() == topic && id.equals(timer.id());
            }
            ByteBuffer body = log.read(positionOf(value), lease);
            return body != null && new CancelEntry(body).namesId(topic, id);
        }
    }

    /** Returns the key's newest value that passes the test, or {@link #NONE}. */
    private long newest(long key, HashIndex.Visitor test) throws IOException {
        long[] found = {NONE};
        lock.readLock().lock();
        try {
            index.visitBackwards(key, value -> {
                found[0] = test.visit(value) ? value : NONE;
                return found[0] == NONE;
            });
        } finally {
            lock.readLock().unlock();
        }
        return found[0];
    }

    // Only the resolver's thread may call the methods from here on. It reads the index without the lock, because no
    // other thread changes it.

    /** Visits, in order, the positions of the timers that the cancel of a tag has cancelled. */
    void visitCancelledBy(long arrival, long fromPosition, HashIndex.Visitor visitor) throws IOException {
        index.visit(
                cancellationKey(arrival),
                valueOf(fromPosition, /* isCancel= */ false),
                value -> visitor.visit(positionOf(value)));
    }

    /** Returns how many timers an entry has cancelled. The answer is only reliable until cleaning has removed them. */
    public long countCancelledBy(long arrival) throws IOException {
        long[] count = {0};
        index.visitBackwards(cancellationKey(arrival), value -> ++count[0] > 0);
        return count[0];
    }

    boolean hasUnwrittenTables() {
        return index.hasUnwrittenTables();
    }

    boolean isOverloaded() {
        return index.isOverloaded();
    }

    void sweepSoon() {
        index.sweepSoon();
    }

    boolean maintain() {
        if (!index.hasWork()) {
            return false;
        }
        lock.writeLock().lock();
        try {
            return index.maintain();
        } finally {
            lock.writeLock().unlock();
        }
    }

    LogIndex.Capture capture() {
        return index.capture();
    }

    void load(Decoder manifest) throws IOException {
        index.load(manifest);
        empty = index.isEmpty();
    }

    void clear() throws IOException {
        index.clear();
        empty = true;
    }

    @Override
    public void close() {
        index.close();
    }
}
