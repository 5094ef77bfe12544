/**
 * Hands a partition's records to the workers of a share group, and keeps track of what became of each. Who is in a group
 * is the {@code group} package's business. May use the broker; knows nothing of sockets.
 *
 * <p>Each share partition exists twice. {@link io.tarry.coordinator.share.ShareProgress} is what has committed, alike on every
 * node. {@link io.tarry.coordinator.share.SharePartition} is the leader's, runs ahead of that, and adds the locks, which
 * are never written.
 */
@NullMarked
package io.tarry.coordinator.share;

import org.jspecify.annotations.NullMarked;
