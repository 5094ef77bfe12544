/** The scheduler's entries in the log: timers, cancels and cursors. */
@NullMarked
package io.tarry.scheduler.entry;

import org.jspecify.annotations.NullMarked;
