/** The way out: the release thread reads the records that are due and appends them to their partitions. */
@NullMarked
package io.tarry.scheduler.release;

import org.jspecify.annotations.NullMarked;
