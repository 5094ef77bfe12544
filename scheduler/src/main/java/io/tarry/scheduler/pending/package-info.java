/** Knows which timers are pending, by following the log and applying cancels and replacements to the due index. */
@NullMarked
package io.tarry.scheduler.pending;

import org.jspecify.annotations.NullMarked;
