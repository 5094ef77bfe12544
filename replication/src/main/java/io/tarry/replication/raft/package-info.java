/**
 * Fits the store and the network to SOFAJRaft, which no other package knows.
 *
 * <p>The engine's entries have no bytes. It elects, and agrees on indexes and terms; the frames that those name go from
 * log to log beside its messages. So a record is written once on each node, and never passes through the heap.
 */
@NullMarked
package io.tarry.replication.raft;

import org.jspecify.annotations.NullMarked;
