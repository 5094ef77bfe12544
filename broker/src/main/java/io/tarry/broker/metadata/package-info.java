/** Copies shard 0's metadata into the log of every other shard: topics, settings, users, ACLs, quotas and the layout. Each shard
 * therefore needs nothing but its own log to dispatch an entry, or to check a request. */
@NullMarked
package io.tarry.broker.metadata;

import org.jspecify.annotations.NullMarked;
