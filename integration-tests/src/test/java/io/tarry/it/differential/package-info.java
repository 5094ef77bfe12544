/**
 * Plays the same scenarios to Tarry and to Apache Kafka, and compares their answers field by field.
 *
 * <p>A new API joins by a scenario in {@code scenarios}. What two correct brokers cannot agree on is masked in {@code
 * Normaliser}, and where Tarry differs on purpose is listed in {@code KnownDifference}.
 */
package io.tarry.it.differential;
