/** The way in: turns the delayed records and cancels of a produced batch into entries of the log. */
@NullMarked
package io.tarry.scheduler.accept;

import org.jspecify.annotations.NullMarked;
