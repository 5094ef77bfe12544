/**
 * The ConsumeQueues, which list for each partition where its entries are in the CommitLog. They can be rebuilt from the
 * log.
 */
@NullMarked
package io.tarry.store.queue;

import org.jspecify.annotations.NullMarked;
