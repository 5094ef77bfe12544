package io.tarry.coordinator.share;

import java.util.List;

/**
 * What a ShareFetch asks for.
 *
 * @param added partitions that join the session
 * @param forgotten partitions that leave it
 * @param exact whether {@code maxRecords} holds even within a batch
 */
public record ShareQuery(
        List<SharePartitionId> added,
        List<SharePartitionId> forgotten,
        int maxWaitMs,
        int maxBytes,
        int maxRecords,
        boolean exact) {}
