package io.tarry.broker.cluster;

import java.util.Collection;
import java.util.concurrent.CompletableFuture;

/** Lets a change to shard 0's metadata wait until the other shards have copied it. With one shard, there is nothing to wait for. Thread-safe. */
public interface MetadataCopies {
    /**
     * Completes when all that has committed so far is in force on every shard that answers promptly. It fails with a time-out if one of the
     * required shards has not confirmed that.
     */
    CompletableFuture<?> whenCopied(Collection<Integer> requiredShards);
}
