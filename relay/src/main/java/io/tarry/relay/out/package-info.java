/** Forwards the records of relayed topics to Kafka, exactly once. */
@NullMarked
package io.tarry.relay.out;

import org.jspecify.annotations.NullMarked;
