package io.tarry.broker.simulation;

/** A workload, a source of trouble or a piece of the model. Parts hear of each event in the order they were added. */
interface Part {
    /** Called once. */
    default void offer(Actions actions) {}

    /** An agent has had a turn, or an action has run. */
    default void afterStep() {}

    /** The broker has promised that all it has shown or acknowledged so far is on disk. */
    default void flushed() {}

    /** The process is about to end. Requests that it leaves unanswered may or may not have taken effect. */
    default void stopping() {}

    /** Whatever came after the last {@link #flushed} may be gone. */
    default void unflushedMayBeLost() {}

    /** A new process has recovered, and no agent has moved yet. */
    default void recovered() {}

    /** Ends the trouble that this part causes. */
    default void heal() {}

    /** A healthy broker has had time to answer every request, and to release what was due by this time. */
    default void caughtUp(long wallMs) {}
}
