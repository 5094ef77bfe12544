package io.tarry.scheduler.admin;

import io.tarry.scheduler.pending.PendingSize;
import io.tarry.scheduler.release.ReleaseLateness;
import java.util.Map;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.stream.Collectors;

/**
 * The scheduler's figures at one moment.
 *
 * @param sizeByTopic what is pending in each topic that has anything, by the topic's number
 * @param setAside how many records fell due and could not be read, and have not been dropped
 * @param nextDueMs when the first pending record is due, which is in the past if release is behind, paused or paced
 * @param nextUnthrottledDueMs the same, among the topics that are neither paused nor paced
 * @param paused whether release is paused for the whole broker
 * @param released this and the following counts start when the process does
 * @param missedCancels how many cancels found nothing pending, because they came too late or before their record
 */
public record TimerStats(
        Map<Integer, PendingSize> sizeByTopic,
        long setAside,
        OptionalLong nextDueMs,
        OptionalLong nextUnthrottledDueMs,
        boolean paused,
        long released,
        long cancelled,
        long replaced,
        long missedCancels,
        long expired,
        long ignored,
        ReleaseLateness.Summary lateness) {
    /** Returns how many records are pending in one topic, given by its number, or in all. */
    public long pendingIn(OptionalInt topic) {
        return topic.isPresent()
                ? sizeByTopic.getOrDefault(topic.getAsInt(), PendingSize.NONE).timers()
                : sizeByTopic.values().stream().mapToLong(PendingSize::timers).sum();
    }

    /** Returns the number of pending records of each topic that has any. */
    public Map<Integer, Long> pendingByTopic() {
        return sizeByTopic.entrySet().stream()
                .collect(Collectors.toMap(
                        Map.Entry::getKey, each -> each.getValue().timers()));
    }
}
