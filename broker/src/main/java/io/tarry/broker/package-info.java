/**
 * Topics, partitions, producers and waiting fetches: the semantics of Kafka's requests, independent of their encoding.
 *
 * <p>May use the store and the scheduler. A refused request fails with one of Kafka's {@code ApiException}s. Futures
 * may complete on the log's writer thread, so callers must move slow work to another thread.
 */
@NullMarked
package io.tarry.broker;

import org.jspecify.annotations.NullMarked;
