/**
 * The files of an index that keeps its items in sorted runs, as a log-structured merge tree does. The due index and the
 * hash index share this code.
 */
@NullMarked
package io.tarry.store.sorted;

import org.jspecify.annotations.NullMarked;
