/**
 * Runs Kafka's group coordinator on Tarry's log, clock and threads, by implementing the interfaces that it requires.
 */
@NullMarked
package io.tarry.coordinator.group.runtime;

import org.jspecify.annotations.NullMarked;
