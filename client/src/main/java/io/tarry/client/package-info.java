/**
 * Writes and reads Tarry's headers on the records of Kafka's own Java client, version 3 or 4. This package is public API. It opens no connection,
 * so you go on sending and receiving with the producer and the consumer that you have.
 */
@NullMarked
package io.tarry.client;

import org.jspecify.annotations.NullMarked;
