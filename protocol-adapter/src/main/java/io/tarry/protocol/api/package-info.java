/**
 * Builds the table of Kafka APIs from the handlers in the subpackages, and routes each request to the node and shard
 * that can serve it. A handler translates between Kafka's messages and the broker, and makes no decisions of its own.
 */
@NullMarked
package io.tarry.protocol.api;

import org.jspecify.annotations.NullMarked;
