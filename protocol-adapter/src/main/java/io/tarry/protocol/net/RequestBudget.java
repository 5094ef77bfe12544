package io.tarry.protocol.net;

import java.util.LinkedHashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Bounds the memory that all connections together hold for received requests. Thread-safe.
 *
 * <p>Each connection has a small allowance of its own, so ordinary requests get through, and take no lock, however
 * full the budget is. Half-received frames could fill the budget and then wait for each other forever, so one
 * connection at a time may overdraw it to finish its frame.
 */
public final class RequestBudget {
    public static final int ALLOWANCE_BYTES = 64 * 1024;

    private final Set<Account> waiting = new LinkedHashSet<>();
    private long freeBytes;
    private @Nullable Account overdrawn;

    public RequestBudget(long limitBytes) {
        freeBytes = limitBytes;
    }

    /** Opens an account. After a refusal, {@code retry} is called on any thread once it is worth asking again. */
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

    /** One connection's share. Owned by the connection's event loop. */
    public final class Account {
        private final Runnable retry;
        private long chargedBytes;

        private Account(Runnable retry) {
            this.retry = retry;
        }

        /**
         * Asks to hold {@code bytes} in all. Asking for no more than before always succeeds.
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

        /** Whether the connection holds memory that others could use. */
        public boolean isCharged() {
            return chargedBytes > 0;
        }

        public void close() {
            forget(this);
            resize(0, false);
        }
    }
}
