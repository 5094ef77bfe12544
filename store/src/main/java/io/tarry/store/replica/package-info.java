/**
 * What the replication module needs from a store: appending a leader's frames, and copying a whole log to another node.
 */
@NullMarked
package io.tarry.store.replica;

import org.jspecify.annotations.NullMarked;
