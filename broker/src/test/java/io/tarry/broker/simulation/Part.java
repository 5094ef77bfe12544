package io.tarry.broker.simulation;

/**
 * A component of the simulation: a workload, a source of faults or a piece of the model. Parts are notified of each
 * event in the order in which they were added.
 */
interface Part {
    /** Registers this part's actions. Called once. */
    default void offer(Actions actions) {}

    /** An agent has run one step, or an action has run. */
    default void afterStep() {}

    /** Everything that the broker has served or acknowledged so far is guaranteed to be on disk. */
    default void flushed() {}

    /** The process is about to end. Requests that it leaves unanswered may or may not have taken effect. */
    default void stopping() {}

    /** Whatever came after the last {@link #flushed} may be gone. */
    default void unflushedMayBeLost() {}

    /** A new process has recovered, and no agent has run yet. */
    default void recovered() {}

    /** The caches were deleted or the disk was filled, after which the newest events in the history of an id may be wrong or missing. */
    default void historyMayBeInexact() {}

    /** Ends the faults that this part injects. */
    default void heal() {}

    /** A healthy broker has had time to answer every request, and to release what was due by this time. */
    default void caughtUp(long wallMs) {}

    /** The random actions are over, and the broker is healthy. A part deletes any topic that would never come to rest. */
    default void finish() {}
}
