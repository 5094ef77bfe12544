/**
 * Consumer groups and their committed offsets. Kafka's own group coordinator decides, and its records are entries in
 * the CommitLog. No other package names a class of that coordinator. May use the broker; knows nothing of sockets.
 */
@NullMarked
package io.tarry.coordinator.group;

import org.jspecify.annotations.NullMarked;
