/** The ConsumeQueues: for each partition, where its entries lie in the CommitLog. A cache that the log rebuilds. */
@NullMarked
package io.tarry.store.queue;

import org.jspecify.annotations.NullMarked;
