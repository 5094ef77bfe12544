/**
 * Packed segments, which cleaning writes. They keep only the live entries of a part of the log, each at its original
 * position.
 */
@NullMarked
package io.tarry.store.log.packed;

import org.jspecify.annotations.NullMarked;
