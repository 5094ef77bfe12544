package io.tarry.store.env;

/**
 * A thread that may do an {@link Agent}'s work to save a switch of threads. The work can hang on a stalled disk, so
 * only a thread whose own duties are taken over in that case may implement this.
 */
public interface LendableThread {
    /**
     * Runs the task on this thread, once the thread has finished what it is doing. Only the thread itself may call
     * this.
     */
    void runWhenFree(Runnable task);
}
