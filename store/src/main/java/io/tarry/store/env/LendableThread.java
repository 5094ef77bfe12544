package io.tarry.store.env;

/**
 * A thread that may do an {@link Agent}'s work to save a thread switch. That work can hang on a stalled disk, so a
 * thread may implement this only if another thread takes over its normal duties in that case.
 */
public interface LendableThread {
    /**
     * Runs the task on this thread, once the thread has finished its current work. Only the thread itself may call
     * this.
     */
    void runWhenFree(Runnable task);
}
