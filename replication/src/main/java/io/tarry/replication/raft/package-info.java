/**
 * Adapts the store and the network to SOFAJRaft, which no other package knows.
 *
 * <p>The engine's entries are empty. The engine elects leaders and agrees on indexes and terms, while the frames that
 * those stand for are sent from log to log beside its messages. So a record is written once on each node, and never
 * passes through the heap.
 */
@NullMarked
package io.tarry.replication.raft;

import org.jspecify.annotations.NullMarked;
