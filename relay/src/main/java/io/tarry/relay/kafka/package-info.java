/** The relay's clients of Kafka, and the form of its dead letters. */
@NullMarked
package io.tarry.relay.kafka;

import org.jspecify.annotations.NullMarked;
