/** Turns the store's commands into futures, and its refusals into Kafka's errors. */
@NullMarked
package io.tarry.broker.write;

import org.jspecify.annotations.NullMarked;
