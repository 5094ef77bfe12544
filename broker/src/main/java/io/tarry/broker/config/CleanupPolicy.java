package io.tarry.broker.config;

/**
 * When a topic's records are removed.
 *
 * @param deletes whether old records expire, and can be deleted by an administrator
 * @param retentionMs how long after its append a record expires, or -1 for never
 * @param retentionBytes how many bytes each partition keeps, or -1 for no limit
 * @param compacts whether a record is removed once a later record has the same key
 * @param rollMs how long records may escape compaction because they are in the open segment
 * @param rollBytes how many bytes of one partition may escape compaction for that reason
 * @param minDirtyRatio the share of a partition that must be uncompacted before it is worth compacting
 */
public record CleanupPolicy(
        boolean deletes,
        long retentionMs,
        long retentionBytes,
        boolean compacts,
        long rollMs,
        long rollBytes,
        double minDirtyRatio,
        long minCompactionLagMs,
        long maxCompactionLagMs,
        long tombstoneRetentionMs) {}
