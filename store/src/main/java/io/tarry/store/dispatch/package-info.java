/** How other modules follow the log: each committed entry is handed to their indexes, state machines and listeners. */
@NullMarked
package io.tarry.store.dispatch;

import org.jspecify.annotations.NullMarked;
