package io.tarry.coordinator.share;

import io.tarry.broker.fetch.ReadGuard;
import io.tarry.coordinator.share.state.SharePartition;
import io.tarry.store.command.WriteQueue;
import io.tarry.store.queue.StoreReader;

/** What a share request needs of one shard. A request enters a single shard, but may have partitions on any that this node leads. */
record ShareShard(
        SharePartitions partitions,
        ShareMaintenance maintenance,
        WriteQueue writes,
        StoreReader store,
        ReadGuard guard) {
    /** A share partition, and the shard that it is on. */
    record Led(SharePartition share, ShareShard shard) {}
}
