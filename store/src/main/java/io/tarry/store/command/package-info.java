/**
 * How other modules write to the log: they submit a command, which the writer thread decides and later reports as
 * committed.
 */
@NullMarked
package io.tarry.store.command;

import org.jspecify.annotations.NullMarked;
