package io.tarry.scheduler;

import io.tarry.scheduler.index.Timer;
import io.tarry.store.LogIndex;
import io.tarry.store.Store;
import io.tarry.store.codec.Decoder;
import io.tarry.store.env.Disk;
import io.tarry.store.hash.HashIndex;
import java.io.IOException;

/**
 * Which timers were withdrawn, and by which entries, for as long as the withdrawn timer is in the log. A cache that the
 * scheduler's thread fills; any thread may read it.
 */
final class Victims implements AutoCloseable {
    static final long NONE = -1;

    /** Odd, so it permutes the 48 bits of a hash that the index keeps, and no two arrivals collide. */
    private static final long SPREAD = 0x9e3779b97f4bL << 16;

    /** From an arrival, in each of its two roles, to the position of the withdrawn timer. Guarded by this. */
    private final HashIndex index;

    /** True until the first timer is withdrawn or loaded, which spares a broker without cancels the lock. */
    private volatile boolean empty = true;

    private long found;
    private final HashIndex.Visitor takeFirst = position -> {
        found = position;
        return false;
    };

    Victims(Store store, Disk disk) {
        index = new HashIndex(
                store, disk, "victims", (hash, position) -> store.log().has(position));
    }

    synchronized void add(Timer victim, long byArrival) {
        empty = false;
        index.add(2 * victim.arrival() * SPREAD, victim.position());
        index.add((2 * byArrival + 1) * SPREAD, victim.position());
    }

    /** The answer may turn to false once the timer's entry has been cleaned away. */
    boolean isWithdrawn(Timer timer) throws IOException {
        return !empty && find(2 * timer.arrival()) != NONE;
    }

    /** The position of the timer that an entry withdrew, or {@link #NONE}. */
    long victimOf(long arrival) throws IOException {
        return find(2 * arrival + 1);
    }

    private synchronized long find(long key) throws IOException {
        found = NONE;
        index.visitBackwards(key * SPREAD, takeFirst);
        return found;
    }

    synchronized void sweepSoon() {
        index.sweepSoon();
    }

    synchronized boolean workSome() {
        return index.workSome();
    }

    synchronized LogIndex.Image capture() {
        return index.capture();
    }

    synchronized void load(Decoder manifest) throws IOException {
        index.load(manifest);
        empty = index.isEmpty();
    }

    synchronized void clear() throws IOException {
        index.clear();
    }

    @Override
    public synchronized void close() {
        index.close();
    }
}
