/**
 * Serves Kafka's wire protocol: decodes each request, hands it to the {@link io.tarry.protocol.ApiHandler} of its API,
 * and sends the answers in request order. Knows nothing of the broker, which only the handlers use.
 */
@NullMarked
package io.tarry.protocol;

import org.jspecify.annotations.NullMarked;
