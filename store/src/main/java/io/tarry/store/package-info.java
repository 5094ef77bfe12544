/**
 * The CommitLog, which is the only truth, and the machinery that appends to it, flushes it and replays it.
 *
 * <p>Knows nothing of networks, topics' names or timers: it orders entries and hands each committed one to the indexes
 * and state machines that were registered with it.
 */
@NullMarked
package io.tarry.store;

import org.jspecify.annotations.NullMarked;
