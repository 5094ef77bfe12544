package io.tarry.scheduler.header;

import static java.util.Objects.requireNonNull;

import io.tarry.scheduler.rule.CronRule;
import io.tarry.scheduler.rule.LocalTimes;
import io.tarry.scheduler.rule.Series;
import io.tarry.scheduler.rule.SeriesCalendar;
import io.tarry.store.key.KeyHashes;
import io.tarry.store.record.RecordCursor;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.zone.ZoneRules;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** Reads the headers for rules, zones, tags, conditions, expiry and spread. A header that would do nothing on its record is refused. */
final class ScheduleHeaders {
    /** When a record is first due, and what else its headers ask for. */
    record Result(long dueMs, TimerOptions options, StoreCondition condition) {}

    private final InstructionHeaders headers;
    private final DelayContext context;
    private final SeriesCalendar calendar = new SeriesCalendar();

    ScheduleHeaders(InstructionHeaders headers, DelayContext context) {
        this.headers = headers;
        this.context = context;
    }

    boolean hasRule() {
        return headers.get(HeaderName.CRON) != null || headers.get(HeaderName.EVERY) != null;
    }

    @Nullable
    ZoneId zone() {
        HeaderValue header = headers.get(HeaderName.ZONE);
        ZoneId zone = header == null ? null : LocalTimes.zoneNamed(header.text());
        if (header != null && zone == null) {
            throw header.invalid("is not a known time zone");
        }
        return zone;
    }

    /** Reads the current record. {@code startMs} is the time that it has apart from a rule, and is empty only if it has a rule. */
    Result read(RecordCursor record, OptionalLong startMs, @Nullable ZoneId zone) {
        HeaderValue until = headers.get(HeaderName.UNTIL);
        Series series = null;
        long dueMs;
        if (hasRule()) {
            series = series(record, startMs, zone, until == null ? Series.NO_END : until.instantMs(zone));
            dueMs = context.imported() != null && startMs.isPresent()
                    ? startMs.getAsLong()
                    : Math.min(series.occurrence().dueMs(), series.untilMs());
        } else if (until != null) {
            throw until.misplaced(
                    "is on a record that does not repeat. Add x-deliver-cron or x-deliver-every, or use x-delay-expire");
        } else {
            dueMs = startMs.orElseThrow();
            if (headers.get(HeaderName.SPREAD) != null) {
                dueMs = Math.max(
                        dueMs, context.nowMs()); // A time in the past means now, and the wait is added to that.
                dueMs += drawSpreadMs(record, dueMs);
            }
        }
        checkZoneIsUsed();
        return new Result(dueMs, new TimerOptions(headers.tags(), expireMs(), series), condition());
    }

    private Series series(RecordCursor record, OptionalLong startMs, @Nullable ZoneId zone, long untilMs) {
        HeaderValue cron = headers.get(HeaderName.CRON);
        HeaderValue every = headers.get(HeaderName.EVERY);
        HeaderValue rule = requireNonNull(cron == null ? every : cron);
        if (cron != null && every != null) {
            throw every.misplaced("conflicts with " + cron.nameAsSent() + " on the same record. Set only one rule");
        }
        requireId(rule, "A series needs an x-delay-id, by which it can be cancelled");
        ZoneRules zoneRules = (zone == null || cron == null ? ZoneOffset.UTC : zone).getRules();
        long periodMs = every == null ? 0 : periodMs(every);
        long firstMs =
                cron == null ? startMs.orElse(context.nowMs() + periodMs) : firstMatchMs(cron, startMs, zoneRules);
        Series.Occurrence first = context.imported();
        if (first == null) {
            if (firstMs > untilMs || firstMs == CronRule.NEVER) {
                throw rule.misplaced(
                        firstMs == CronRule.NEVER
                                ? "never fires, because no date matches it. Check its days and months"
                                : "never fires, because its first time, " + Instant.ofEpochMilli(firstMs)
                                        + ", is after x-deliver-until. End the series later");
            }
            context.checkWait(rule, firstMs - context.nowMs());
            first = new Series.Occurrence(firstMs, drawSpreadMs(record, firstMs));
        } else if (startMs.orElse(firstMs) > untilMs) {
            throw rule.misplaced("never fires, because the record is due after x-deliver-until. End the series later");
        }
        return new Series(
                cron == null ? "" : cron.text(),
                zone == null || cron == null ? "" : zone.getId(),
                zoneRules.getOffset(Instant.ofEpochMilli(context.nowMs())).getTotalSeconds(),
                periodMs,
                untilMs,
                first);
    }

    private long periodMs(HeaderValue every) {
        long periodMs = every.amount();
        if (periodMs < Series.MIN_PERIOD_MS) {
            throw every.invalid("is shorter than " + Series.MIN_PERIOD_MS + " ms");
        }
        context.checkWait(every, periodMs);
        return periodMs;
    }

    private long firstMatchMs(HeaderValue cron, OptionalLong startMs, ZoneRules zone) {
        try {
            return calendar.rule(cron.text()).nextAfter(Math.max(startMs.orElse(0), context.nowMs()) - 1, zone);
        } catch (IllegalArgumentException e) {
            throw cron.invalid(String.valueOf(e.getMessage()));
        }
    }

    /** Draws the wait from a hash of the record and the time. That spreads as evenly as a random number, and a simulation can repeat it. */
    private long drawSpreadMs(RecordCursor record, long dueMs) {
        HeaderValue spread = headers.get(HeaderName.SPREAD);
        if (spread == null) {
            return 0;
        }
        long maxMs = spread.amount();
        if (maxMs < 0) {
            throw spread.invalid("is below zero");
        }
        context.checkWait(spread, maxMs);
        context.checkWait(spread, dueMs - context.nowMs() + maxMs);
        int seed = Long.hashCode(context.nowMs()) * 31 + record.offsetDelta();
        return Math.floorMod(
                KeyHashes.of(seed, record.buffer(), record.contentAt(), record.recordEnd() - record.contentAt()),
                maxMs + 1);
    }

    private long expireMs() {
        HeaderValue expire = headers.get(HeaderName.EXPIRE);
        long expireMs = expire == null ? TimerOptions.NO_EXPIRY : expire.amount();
        if (expire != null && expireMs <= 0) {
            throw expire.invalid("is not above zero, so the record could not be delivered");
        }
        return expireMs;
    }

    private StoreCondition condition() {
        HeaderValue header = headers.get(HeaderName.CONDITION);
        if (header == null) {
            return StoreCondition.ALWAYS;
        }
        requireId(header, "Add the x-delay-id that the condition is about");
        return StoreCondition.named(header.text()).orElseThrow(() -> header.invalid("is not a condition"));
    }

    private void requireId(HeaderValue header, String remedy) {
        if (headers.get(HeaderName.ID) == null) {
            throw header.misplaced("is on a record with no id. " + remedy);
        }
    }

    /** A zone beside a time that has its own offset would be ignored, although its sender may believe that it applies. */
    private void checkZoneIsUsed() {
        HeaderValue zone = headers.get(HeaderName.ZONE);
        if (zone != null
                && headers.get(HeaderName.CRON) == null
                && !isLocalTime(HeaderName.DELIVER_AT)
                && !isLocalTime(HeaderName.UNTIL)) {
            throw zone.misplaced(
                    "would do nothing. It applies to x-deliver-cron, and to a time with no offset such as 2027-01-05T09:00");
        }
    }

    private boolean isLocalTime(HeaderName name) {
        HeaderValue header = headers.get(name);
        return header != null && header.wasLocalTime();
    }
}
