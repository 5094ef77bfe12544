/** Broker and topic settings. They have Kafka's names wherever Kafka has the setting. */
@NullMarked
package io.tarry.broker.config;

import org.jspecify.annotations.NullMarked;
