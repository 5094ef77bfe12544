/**
 * Topics, partitions, producers and waiting fetches: what Kafka's requests mean, apart from how they are encoded.
 *
 * <p>May use the store and the scheduler. Refusals are Kafka's {@code ApiException}s. Futures may complete on the log's
 * writer thread, so callers move anything slow elsewhere.
 */
@NullMarked
package io.tarry.broker;

import org.jspecify.annotations.NullMarked;
