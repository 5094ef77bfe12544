/**
 * The write path: the thread that appends and commits, and the threads that preallocate, flush and watch the disk for
 * it.
 */
@NullMarked
package io.tarry.store.write;

import org.jspecify.annotations.NullMarked;
