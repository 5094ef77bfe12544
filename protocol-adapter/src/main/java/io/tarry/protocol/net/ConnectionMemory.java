package io.tarry.protocol.net;

import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongSupplier;

/**
 * Bounds the memory that all connections together use for decoded requests and unsent responses. Thread-safe.
 *
 * <p>Each connection has a small allowance, so ordinary requests always get through, and take no lock. When the shared
 * memory is used up, larger requests wait, and the connections that have used memory longest without finishing a
 * response are closed. While there is room, a client may leave its response unread indefinitely.
 */
public final class ConnectionMemory {
    public static final int ALLOWANCE_BYTES = 8 * 1024;

    /** A connection that has finished a response within this time is not closed to make room. */
    private static final long TIMEOUT_NS = TimeUnit.SECONDS.toNanos(2);

    private final long limitBytes;
    private final LongSupplier clockNs;

    /** The accounts that exceed their allowance and are not being closed, longest-running first. */
    private final Set<Account> holders = new LinkedHashSet<>();

    private long usedBytes;

    /** The part of {@link #usedBytes} that belongs to connections which are being closed. */
    private long evictedBytes;

    public ConnectionMemory(long limitBytes, LongSupplier clockNs) {
        this.limitBytes = limitBytes;
        this.clockNs = clockNs;
    }

    /** {@code evict} is called on any thread, and must close the connection soon. */
    public Account open(Runnable evict) {
        return new Account(evict);
    }

    private synchronized boolean charge(Account account, long bytes, long ceilingBytes) {
        long growth = bytes - account.chargedBytes;
        if (growth > 0 && usedBytes + growth > limitBytes) {
            evictStalled(account, growth);
            // One connection alone may always have what it asks for, or a large request could never be served.
            if (usedBytes + growth > ceilingBytes && usedBytes > account.chargedBytes) {
                return false;
            }
        }
        usedBytes += growth;
        if (account.evicted) {
            evictedBytes += growth;
        } else if (bytes == 0) {
            holders.remove(account);
        } else if (holders.add(account)) {
            account.sinceNs = clockNs.getAsLong();
        }
        account.chargedBytes = bytes;
        return true;
    }

    private void evictStalled(Account asking, long wantedBytes) {
        long nowNs = clockNs.getAsLong();
        for (Iterator<Account> each = holders.iterator();
                each.hasNext() && usedBytes - evictedBytes + wantedBytes > limitBytes; ) {
            Account holder = each.next();
            if (nowNs - holder.sinceNs < TIMEOUT_NS) {
                return;
            }
            if (!holder.equals(asking)) {
                each.remove();
                holder.evicted = true;
                evictedBytes += holder.chargedBytes;
                holder.evict.run();
            }
        }
    }

    private synchronized void renew(Account account) {
        if (holders.remove(account)) {
            holders.add(account);
            account.sinceNs = clockNs.getAsLong();
        }
    }

    /**
     * One connection's memory usage. Used by its event loop, and by the worker thread while that starts one of its
     * requests.
     */
    public final class Account {
        private final Runnable evict;
        private final AtomicLong requestBytes = new AtomicLong();
        private volatile long answerBytes;

        // Changed only under the lock of the enclosing {@link ConnectionMemory}.
        private volatile long chargedBytes;
        private long sinceNs;
        private boolean evicted;

        private Account(Runnable evict) {
            this.evict = evict;
        }

        /** Reserves memory for a decoded request. Returns false, and reserves nothing, if the request has to wait. */
        public boolean tryAddRequest(long bytes) {
            requestBytes.addAndGet(bytes);
            boolean granted = update(limitBytes);
            if (!granted) {
                requestBytes.addAndGet(-bytes);
            }
            return granted;
        }

        /** Releases a request's memory, once its response has been queued or dropped. */
        public void removeRequest(long bytes) {
            requestBytes.addAndGet(-bytes);
            if (chargedBytes > 0) {
                renew(this);
                update(Long.MAX_VALUE);
            }
        }

        /**
         * Sets the memory that the unsent responses use. They already exist, so they may take the total up to 1.5 times
         * the limit. Returns false beyond that, and the connection must then be closed.
         */
        public boolean setAnswerBytes(long bytes) {
            boolean grows = bytes > answerBytes;
            answerBytes = bytes;
            return update(grows ? limitBytes + limitBytes / 2 : Long.MAX_VALUE);
        }

        private boolean update(long ceilingBytes) {
            if (chargedBytes == 0 && requestBytes.get() + answerBytes <= ALLOWANCE_BYTES) {
                return true;
            }
            synchronized (ConnectionMemory.this) {
                return charge(this, Math.max(requestBytes.get() + answerBytes - ALLOWANCE_BYTES, 0), ceilingBytes);
            }
        }
    }
}
