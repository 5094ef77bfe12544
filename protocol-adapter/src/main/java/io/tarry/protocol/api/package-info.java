/** One small handler for each of Kafka's APIs. They translate between messages and the broker, and decide nothing. */
@NullMarked
package io.tarry.protocol.api;

import org.jspecify.annotations.NullMarked;
