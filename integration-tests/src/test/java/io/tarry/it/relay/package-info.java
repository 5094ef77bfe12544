/** The relay, between the built product and a real Apache Kafka. */
package io.tarry.it.relay;
