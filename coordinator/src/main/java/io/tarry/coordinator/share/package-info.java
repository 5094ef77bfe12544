/**
 * Hands a partition's records to the members of a share group, and applies their acknowledgements. The {@code group}
 * package decides who the members are. This package may use the broker, and knows nothing of sockets.
 */
@NullMarked
package io.tarry.coordinator.share;

import org.jspecify.annotations.NullMarked;
