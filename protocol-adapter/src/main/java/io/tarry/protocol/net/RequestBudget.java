package io.tarry.protocol.net;

import java.util.LinkedHashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Bounds the memory that all connections together use for the bytes of received requests. Thread-safe.
 *
 * <p>Each connection has a small allowance of its own, so ordinary requests get through, and take no lock, however full
 * the budget is. Partial requests could fill the budget and then deadlock waiting for more, so one connection at a time
 * may overdraw the budget to finish its request.
 */
public final class RequestBudget {
    public static final int ALLOWANCE_BYTES = 64 * 1024;

    private final Set<Account> waiting = new LinkedHashSet<>();
    private long freeBytes;
    private @Nullable Account overdrawn;

    public RequestBudget(long limitBytes) {
        freeBytes = limitBytes;
    }

    /**
     * Opens an account. After a refused {@link Account#resize}, {@code retry} is called on any thread when memory has
     * been freed.
     */
    public Account open(Runnable retry) {
        return new Account(retry);
    }

    private synchronized boolean take(Account account, long bytes, boolean mayOverdraw) {
        if (bytes > freeBytes) {
            if (!mayOverdraw || (overdrawn != null && overdrawn != account)) {
                waiting.add(account);
                return false;
            }
            overdrawn = account;
        }
        freeBytes -= bytes;
        return true;
    }

    private synchronized void giveBack(Account account, long bytes) {
        freeBytes += bytes;
        if (overdrawn == account) {
            overdrawn = null;
        }
        waiting.forEach(waiter -> waiter.retry.run());
        waiting.clear();
    }

    private synchronized void forget(Account account) {
        waiting.remove(account);
    }

    /** One connection's part of the budget. Owned by the connection's event loop. */
    public final class Account {
        private final Runnable retry;
        private long chargedBytes;

        private Account(Runnable retry) {
            this.retry = retry;
        }

        /**
         * Sets the connection's total usage to {@code bytes}. This always succeeds if the usage does not grow.
         *
         * @param mayOverdraw whether the connection can free memory only by reading more
         * @return false if the connection must stop reading
         */
        public boolean resize(long bytes, boolean mayOverdraw) {
            long charge = Math.max(0, bytes - ALLOWANCE_BYTES);
            if (charge > chargedBytes && !take(this, charge - chargedBytes, mayOverdraw)) {
                return false;
            }
            if (charge < chargedBytes) {
                giveBack(this, chargedBytes - charge);
            }
            chargedBytes = charge;
            return true;
        }

        /** Whether the connection uses shared memory, beyond its own allowance. */
        public boolean isCharged() {
            return chargedBytes > 0;
        }

        public void close() {
            forget(this);
            resize(0, false);
        }
    }
}
