/** The rules of series: when a record that repeats is due next. It knows nothing of records or the log. */
@NullMarked
package io.tarry.scheduler.rule;

import org.jspecify.annotations.NullMarked;
