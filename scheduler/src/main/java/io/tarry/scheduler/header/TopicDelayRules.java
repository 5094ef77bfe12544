package io.tarry.scheduler.header;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * A topic's settings for its delayed records.
 *
 * @param maxPerSecond the pace of its releases, or {@link #NO_LIMIT}
 * @param historyMs how long the events of its ids are kept
 * @param maxPendingBytes the most that its pending records may take in the log, or {@link #NO_LIMIT}
 * @param isRelayed whether cancels for the topic may be waiting in the relay's inbox, so that its releases stay within the release horizon
 */
public record TopicDelayRules(
        boolean paused, long maxPerSecond, long historyMs, long maxPendingBytes, boolean isRelayed) {
    public static final long NO_LIMIT = -1;
    public static final TopicDelayRules DEFAULTS =
            new TopicDelayRules(false, NO_LIMIT, Duration.ofDays(7).toMillis(), NO_LIMIT, false);

    /** Finds a topic's rules by its number. Any thread may call it. */
    public interface Lookup {
        /** Returns null if there is no such topic. */
        @Nullable
        TopicDelayRules rulesOf(int topic);

        /** Returns whether a topic is neither paused nor paced. */
        default boolean releasesOnTime(int topic) {
            TopicDelayRules rules = rulesOf(topic);
            return rules != null && !rules.paused() && !rules.isPaced();
        }

        default boolean keepsHistory(int topic) {
            TopicDelayRules rules = rulesOf(topic);
            return rules != null && rules.historyMs() > 0;
        }
    }

    /** Returns the rules for one of the shards that a topic is spread over. Each gets an equal part of the limits, and at least 1. */
    public TopicDelayRules sharedAmong(int shards) {
        return new TopicDelayRules(
                paused, partOf(maxPerSecond, shards), historyMs, partOf(maxPendingBytes, shards), isRelayed);
    }

    private static long partOf(long limit, int shards) {
        return limit <= 0 ? limit : Math.max(limit / shards, 1);
    }

    public boolean isPaced() {
        return maxPerSecond != NO_LIMIT;
    }
}
