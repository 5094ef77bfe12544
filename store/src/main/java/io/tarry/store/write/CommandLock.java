package io.tarry.store.write;

import io.tarry.store.env.IoTask;
import java.io.IOException;
import java.util.concurrent.locks.ReentrantLock;

/**
 * The lock that guards the commands that are waiting to be decided or committed. The writer holds it except while it
 * waits for the disk. That lets the {@link DiskWatchdog} time out those commands if the disk stalls.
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

    /**
     * Releases the lock while it runs work that may wait for the disk. The work must not touch any command. The caller
     * holds the lock before and after.
     */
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
