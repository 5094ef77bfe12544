/**
 * Reads Kafka's record batches in place. Kafka's own iterators allocate for each record, and by the sizes that the data
 * declares, which is too slow for the hot path and unsafe for untrusted input.
 */
@NullMarked
package io.tarry.store.record;

import org.jspecify.annotations.NullMarked;
