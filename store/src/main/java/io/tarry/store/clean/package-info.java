/**
 * Frees disk space, by rewriting stretches of the log without their dead entries and copying the queues without those
 * entries' slots. What is dead, and when to compact, is up to a {@link io.tarry.store.clean.CleaningPolicy}.
 */
@NullMarked
package io.tarry.store.clean;

import org.jspecify.annotations.NullMarked;
