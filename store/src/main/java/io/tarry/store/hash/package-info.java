/** A map on disk from hashes to places in the log, whose memory does not grow with its size. */
@NullMarked
package io.tarry.store.hash;

import org.jspecify.annotations.NullMarked;
