/** The history of ids: an index of the events in the log, and the pages in which an operator reads them. */
@NullMarked
package io.tarry.scheduler.history;

import org.jspecify.annotations.NullMarked;
