/**
 * The state of one partition in one share group: which records are available, acquired or finished.
 *
 * <p>That state exists twice. {@link io.tarry.coordinator.share.state.ShareProgress} is the committed state, and is the
 * same on every node. {@link io.tarry.coordinator.share.state.SharePartition} exists only on the leader. It includes
 * changes that have not committed yet, and the acquisition locks, which are never written to the log.
 */
@NullMarked
package io.tarry.coordinator.share.state;

import org.jspecify.annotations.NullMarked;
