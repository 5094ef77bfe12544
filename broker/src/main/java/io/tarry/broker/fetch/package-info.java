/**
 * The read path: long polls, fetch sessions and offset lookups. Batches are returned as slices of the mapped log,
 * without being decoded. A read that may miss the page cache runs on a reader thread, never on the caller's thread.
 */
@NullMarked
package io.tarry.broker.fetch;

import org.jspecify.annotations.NullMarked;
