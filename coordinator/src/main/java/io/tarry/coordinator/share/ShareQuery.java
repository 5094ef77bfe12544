package io.tarry.coordinator.share;

import java.util.List;

/**
 * What a ShareFetch asks for.
 *
 * @param added partitions to add to the session
 * @param forgotten partitions to remove from the session
 * @param exact whether {@code maxRecords} is a strict limit, even if that means acquiring only part of a batch
 */
public record ShareQuery(
        List<SharePartitionId> added,
        List<SharePartitionId> forgotten,
        int maxWaitMs,
        int maxBytes,
        int maxRecords,
        boolean exact) {}
