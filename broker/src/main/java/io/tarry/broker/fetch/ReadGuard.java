package io.tarry.broker.fetch;

import java.util.function.Supplier;
import org.apache.kafka.common.protocol.Errors;

/**
 * Keeps a shard's files mapped while a request reads them. A request enters one shard through its handle, but may read the partitions of any
 * shard on the node, and holds this guard only for the read itself. Thread-safe.
 */
public final class ReadGuard {
    private int readers;
    private volatile boolean closed;

    /** Returns false if the shard is closing. Otherwise the caller must call {@link #leave}, and wait for nothing but the disk until then. */
    public synchronized boolean tryEnter() {
        readers += closed ? 0 : 1;
        return !closed;
    }

    public synchronized void leave() {
        if (--readers == 0 && closed) {
            notifyAll();
        }
    }

    /** Runs a read, or throws the error that sends a client to the shard's next leader. */
    public <T> T read(Supplier<T> read) {
        if (!tryEnter()) {
            throw Errors.NOT_LEADER_OR_FOLLOWER.exception();
        }
        try {
            return read.get();
        } finally {
            leave();
        }
    }

    public boolean isClosed() {
        return closed;
    }

    /** Refuses new reads, and waits for those in progress, even if the thread is interrupted. */
    public synchronized void close() {
        closed = true;
        boolean interrupted = false;
        while (readers > 0) {
            try {
                wait();
            } catch (InterruptedException e) {
                interrupted = true;
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }
}
