package io.tarry.scheduler.admin;

import io.tarry.scheduler.release.ReleaseLateness;
import java.util.Map;
import java.util.OptionalLong;

/**
 * The scheduler's figures at one moment. The counts of released, cancelled and replaced records start when the process
 * does.
 *
 * @param pendingByTopic the exact number of pending records, for each topic that has any, by the topic's number
 * @param setAside how many records fell due and could not be read, and have not been dropped
 * @param nextDueMs when the first pending record is due, which is in the past if release is behind or paused
 * @param missedCancels how many cancels found nothing pending, because they came too late or before their record
 */
public record TimerStats(
        Map<Integer, Long> pendingByTopic,
        long setAside,
        OptionalLong nextDueMs,
        boolean paused,
        long released,
        long cancelled,
        long replaced,
        long missedCancels,
        ReleaseLateness.Summary lateness) {}
