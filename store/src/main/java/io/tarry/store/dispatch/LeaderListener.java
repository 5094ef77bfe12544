package io.tarry.store.dispatch;

import io.tarry.store.log.format.Entry;

/**
 * Receives committed entries while this node is the leader, to maintain something that only a leader has, such as the
 * group coordinator. Unlike a {@link StateMachine}, a listener has no snapshot and is not called during replay.
 *
 * <p>The writer thread calls a listener after all the state machines, so a listener may read any of them. Listeners
 * must not depend on each other, and neither may state machines, so the order in which they are added never matters.
 */
public interface LeaderListener {
    /** Called once, when this node becomes the leader. Every entry that is in the log by then has been applied. */
    void leadershipBegan();

    /** Called for each entry that commits after {@link #leadershipBegan}. */
    void committed(Entry entry);
}
