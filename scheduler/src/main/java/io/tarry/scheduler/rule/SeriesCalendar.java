package io.tarry.scheduler.rule;

import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.zone.ZoneRules;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.common.cache.Cache;
import org.apache.kafka.common.cache.LRUCache;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Works out the next occurrence of a series. It caches parsed rules, because parsing costs ten times as much as a release. Not thread-safe. */
public final class SeriesCalendar {
    private static final Logger LOG = LoggerFactory.getLogger(SeriesCalendar.class);
    private static final int MAX_CACHED = 4096;

    private record Question(String cron, ZoneRules zone, long afterMs) {}

    private final Cache<String, CronRule> rules = new LRUCache<>(MAX_CACHED);
    private final Map<String, Optional<ZoneRules>> zones = new HashMap<>();

    // Series that are due together mostly have the same rule, so the last answer is kept.
    private @Nullable Question lastQuestion;
    private long lastAnswerMs;

    /** Like {@link CronRule#parse}, with the cache. */
    public CronRule rule(String cron) {
        CronRule rule = rules.get(cron);
        if (rule == null) {
            rule = CronRule.parse(cron);
            rules.put(cron, rule);
        }
        return rule;
    }

    /**
     * Returns the series at its next occurrence, or null if it has ended. That occurrence is the first after the pending one that is not due
     * yet, so those that an outage has missed are left out.
     */
    public @Nullable Series next(Series series, long nowMs) {
        Series.Occurrence pending = series.occurrence();
        long afterMs = Math.max(pending.ruleTimeMs(), nowMs - pending.spreadMs());
        long ruleTimeMs = series.cron().isEmpty()
                ? afterMs + series.periodMs() - (afterMs - pending.ruleTimeMs()) % series.periodMs()
                : nextMatchMs(new Question(series.cron(), zoneOf(series), afterMs));
        boolean hasEnded = ruleTimeMs == CronRule.NEVER
                || ruleTimeMs < afterMs
                || ruleTimeMs > series.untilMs() - pending.spreadMs();
        return hasEnded ? null : series.at(ruleTimeMs);
    }

    private long nextMatchMs(Question question) {
        if (!question.equals(lastQuestion)) {
            lastAnswerMs = rule(question.cron()).nextAfter(question.afterMs(), question.zone());
            lastQuestion = question;
        }
        return lastAnswerMs;
    }

    private ZoneRules zoneOf(Series series) {
        Optional<ZoneRules> known = series.zone().isEmpty()
                ? Optional.empty()
                : zones.computeIfAbsent(series.zone(), SeriesCalendar::lookUp);
        return known.orElseGet(
                () -> ZoneOffset.ofTotalSeconds(series.offsetSeconds()).getRules());
    }

    private static Optional<ZoneRules> lookUp(String name) {
        ZoneId zone = LocalTimes.zoneNamed(name);
        if (zone == null) {
            LOG.warn(
                    "A series uses the time zone {}, which this Java does not know. Until Java is updated, the series keeps the offset from UTC that it started with.",
                    name);
        }
        return Optional.ofNullable(zone).map(ZoneId::getRules);
    }
}
