/**
 * Serves Kafka's wire protocol. {@link io.tarry.protocol.KafkaServer} decodes each request, passes it to the handler of
 * its API, and sends the responses in request order. Only the handlers in {@code protocol.api} call the broker.
 */
@NullMarked
package io.tarry.protocol;

import org.jspecify.annotations.NullMarked;
