/**
 * The CommitLog, from which all other state can be rebuilt, and the code that appends to it, flushes it and replays it.
 * {@link io.tarry.store.Store} assembles the subpackages into an open data folder.
 *
 * <p>The store knows nothing of networks, topic names or timers. It puts entries in order, and dispatches each
 * committed entry to the indexes and state machines that were registered with it.
 */
@NullMarked
package io.tarry.store;

import org.jspecify.annotations.NullMarked;
