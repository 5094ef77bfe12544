/** Idempotent producers: their ids, and the sequence numbers by which a retry is recognised. */
@NullMarked
package io.tarry.broker.producer;

import org.jspecify.annotations.NullMarked;
