/**
 * Kafka's record batches, read in place. Kafka's own iterators allocate for each record and by declared sizes, which
 * suits neither a fast path nor a stranger's bytes.
 */
@NullMarked
package io.tarry.store.record;

import org.jspecify.annotations.NullMarked;
