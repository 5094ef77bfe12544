/** Writes and reads the fields of entries, snapshots and checkpoints. All numbers are big-endian. */
@NullMarked
package io.tarry.store.codec;

import org.jspecify.annotations.NullMarked;
