package io.tarry.store.env;

import java.io.IOException;

/**
 * A background activity that one thread runs in short steps. An agent never blocks waiting for another agent: it
 * returns from {@link #work}, and is woken later. That lets a test run all the agents of a broker on a single thread,
 * in any order.
 */
public abstract class Agent {
    /** Returned by {@link #work} to be called again at once. */
    public static final long BUSY = 0;

    /** Returned by {@link #work} to sleep until {@link #wake} is called. */
    public static final long IDLE = Long.MAX_VALUE;

    private volatile Runnable waker = () -> {};
    private volatile Runnable lender = this::wake;

    /**
     * Does a bounded amount of work, and returns how many nanoseconds the agent can sleep. An exception stops the
     * broker.
     */
    public abstract long work() throws IOException;

    /** Makes the agent's thread call {@link #work} again soon. Any thread may call this. */
    public final void wake() {
        waker.run();
    }

    /**
     * Schedules {@link #workBriefly} on the calling thread, if that is a {@link LendableThread} and the agent's own
     * thread is asleep. Otherwise this wakes the agent. For a small amount of work, two thread switches would cost more
     * than the work itself. Any thread may call this.
     */
    public final void lendThread() {
        lender.run();
    }

    /**
     * Does the quick part of the work, on the thread that called {@link #lendThread}. It never runs concurrently with
     * {@link #work}, and each of the two sees the other's writes. Returns whether the agent's own thread has to be
     * woken as well.
     */
    public boolean workBriefly() throws IOException {
        return true;
    }

    /** Sets what {@link #lendThread} does. Called by an {@link AgentRunner} that supports lending threads. */
    public final void onLend(Runnable lender) {
        this.lender = lender;
    }

    /** Sets what {@link #wake} does. Called by the {@link AgentRunner}. */
    public final void onWake(Runnable waker) {
        this.waker = waker;
    }
}
