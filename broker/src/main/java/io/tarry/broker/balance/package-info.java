/** Decides which nodes each shard should be on, and records that in shard 0's log. The replicas then move by themselves. */
@NullMarked
package io.tarry.broker.balance;

import org.jspecify.annotations.NullMarked;
