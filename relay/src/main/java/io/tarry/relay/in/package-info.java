/** Takes the records of the inbox on Kafka into the log, exactly once. */
@NullMarked
package io.tarry.relay.in;

import org.jspecify.annotations.NullMarked;
