package io.tarry.store.env;

import java.io.IOException;

/**
 * One role's work, done in short steps by one thread. An agent never waits for another: it returns, and is woken. That
 * lets a test run all the agents of a broker on a single thread, in any order.
 */
public abstract class Agent {
    /** From {@link #work}: call again at once. */
    public static final long BUSY = 0;

    /** From {@link #work}: call again after {@link #wake}. */
    public static final long IDLE = Long.MAX_VALUE;

    private volatile Runnable waker = () -> {};
    private volatile Runnable lender = this::wake;

    /** Does a bounded amount of work, and returns how many nanoseconds it can sleep. An exception stops the broker. */
    public abstract long work() throws IOException;

    /** Has {@link #work} called again soon. Any thread may call this. */
    public final void wake() {
        waker.run();
    }

    /**
     * Has {@link #workBriefly} called on this very thread, if it is a {@link LendableThread} and the agent's own thread
     * is asleep. Otherwise it wakes the agent. For a little work, two switches of thread cost more than the work does.
     * Any thread may call this.
     */
    public final void lendThread() {
        lender.run();
    }

    /**
     * Does the part of the work that is quick, on a thread that was lent. It never overlaps with {@link #work}, and
     * each sees all that the other wrote. Returns whether the agent's own thread has to be woken as well.
     */
    public boolean workBriefly() throws IOException {
        return true;
    }

    /** For a {@link AgentRunner} that lets threads be lent. */
    public final void onLend(Runnable lender) {
        this.lender = lender;
    }

    /** For the {@link AgentRunner}. */
    public final void onWake(Runnable waker) {
        this.waker = waker;
    }
}
