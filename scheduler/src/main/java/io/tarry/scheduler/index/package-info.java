/** The due index: all pending timers in order of due time, with the bulk of them on disk. */
@NullMarked
package io.tarry.scheduler.index;

import org.jspecify.annotations.NullMarked;
