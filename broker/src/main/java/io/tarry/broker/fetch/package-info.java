/**
 * The way out: long polls, fetch sessions and offset lookups. Batches leave as slices of the mapped log, undecoded. A
 * read that may miss the page cache runs on a reader thread, never on the caller's.
 */
@NullMarked
package io.tarry.broker.fetch;

import org.jspecify.annotations.NullMarked;
