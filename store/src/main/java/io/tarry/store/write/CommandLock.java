package io.tarry.store.write;

import io.tarry.store.env.IoTask;
import java.io.IOException;
import java.util.concurrent.locks.ReentrantLock;

/**
 * Guards the commands that wait for the writer or for their commit. The writer holds it except while it waits for the
 * disk, which is when the {@link DiskWatchdog} may have to answer those commands in its place.
 */
public final class CommandLock {
    private final ReentrantLock lock = new ReentrantLock();
    private final DiskWatchdog.Activity append;

    public CommandLock(DiskWatchdog.Activity append) {
        this.append = append;
    }

    void lock() {
        lock.lock();
    }

    void unlock() {
        lock.unlock();
    }

    /** Runs work that may wait for the disk and touches no command. The caller holds the lock before and after. */
    void releaseDuring(IoTask diskWork) throws IOException {
        append.begin();
        lock.unlock();
        try {
            diskWork.run();
        } finally {
            lock.lock();
            append.end();
        }
    }
}
