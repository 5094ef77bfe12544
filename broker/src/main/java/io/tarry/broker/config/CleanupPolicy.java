package io.tarry.broker.config;

/**
 * When a topic's records go.
 *
 * @param deletes whether old records expire, and can be deleted by an administrator
 * @param retentionMs how long after its append a record expires, or -1 for never
 * @param retentionBytes how much each partition keeps, or -1 for no limit
 * @param compacts whether a record goes once a later one has its key
 * @param rollMs how long records may stay out of compaction's reach because their segment is not full
 * @param rollBytes how many bytes of one partition may
 * @param minDirtyRatio the share of a partition that must be new to make compacting it worth while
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
