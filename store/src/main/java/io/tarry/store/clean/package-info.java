/**
 * Frees disk space, by rewriting segments without their dead entries and copying the queues without those entries'
 * slots. A {@link io.tarry.store.clean.CleaningPolicy} decides which entries are dead, and when to compact.
 */
@NullMarked
package io.tarry.store.clean;

import org.jspecify.annotations.NullMarked;
