/**
 * How other modules consume the log: each committed entry is dispatched to their indexes, state machines and listeners.
 */
@NullMarked
package io.tarry.store.dispatch;

import org.jspecify.annotations.NullMarked;
