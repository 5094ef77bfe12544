/**
 * Abstractions of time, files and threads. All other code takes them from an {@link io.tarry.store.env.Environment}, so
 * that a test can skip a year, fail an fsync or run a whole broker on one thread.
 */
@NullMarked
package io.tarry.store.env;

import org.jspecify.annotations.NullMarked;
