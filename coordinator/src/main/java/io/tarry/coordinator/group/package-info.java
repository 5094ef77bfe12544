/**
 * Consumer groups and their committed offsets. Kafka's own group coordinator implements the protocols, and its records
 * are stored as entries in the CommitLog. Only this package and its subpackages use that coordinator's classes. May use
 * the broker; knows nothing of sockets.
 */
@NullMarked
package io.tarry.coordinator.group;

import org.jspecify.annotations.NullMarked;
