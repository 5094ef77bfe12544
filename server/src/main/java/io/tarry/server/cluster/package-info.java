/** Connects a node's shards to those on the other nodes. It adapts the replication module to the interfaces that the broker defines. */
@NullMarked
package io.tarry.server.cluster;

import org.jspecify.annotations.NullMarked;
