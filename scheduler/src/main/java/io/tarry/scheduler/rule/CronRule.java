package io.tarry.scheduler.rule;

import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.time.zone.ZoneOffsetTransition;
import java.time.zone.ZoneRules;
import java.util.BitSet;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The local times that a cron rule matches, and the instants at which they come in a time zone. Immutable. */
public final class CronRule {
    /** Returned for a rule that has no further time. */
    public static final long NEVER = Long.MAX_VALUE;

    /** The rarest date, the 29th of February on a given day of the week, comes at least this often. */
    private static final int SEARCH_YEARS = 40;

    private static final int HOURS_IN_DAY = 24;

    private final BitSet seconds;
    private final BitSet minutes;
    private final BitSet hours;
    private final Predicate<LocalDate> days;
    private final BitSet months;

    CronRule(BitSet seconds, BitSet minutes, BitSet hours, Predicate<LocalDate> days, BitSet months) {
        this.seconds = seconds;
        this.minutes = minutes;
        this.hours = hours;
        this.days = days;
        this.months = months;
    }

    /** Parses a rule, or throws an {@link IllegalArgumentException} whose message continues "the value ...". */
    public static CronRule parse(String text) {
        return CronSyntax.parse(text);
    }

    /** Returns the first time after an instant at which the rule fires, or {@link #NEVER}. */
    public long nextAfter(long afterMs, ZoneRules zone) {
        Instant from = Instant.ofEpochSecond(Math.floorDiv(afterMs, 1000) + 1);
        Instant next = hours.cardinality() == HOURS_IN_DAY ? inRealTime(from, zone) : inLocalTime(from, zone);
        return next == null ? NEVER : next.toEpochMilli();
    }

    /** A rule for every hour fires whenever the clock shows a matching time, so it keeps its pace when the clocks change. */
    private @Nullable Instant inRealTime(Instant start, ZoneRules zone) {
        for (Instant from = start; ; ) {
            ZoneOffset offset = zone.getOffset(from);
            LocalDateTime match = firstFrom(LocalDateTime.ofInstant(from, offset));
            ZoneOffsetTransition change = zone.nextTransition(from);
            if (match == null || change == null || match.toInstant(offset).isBefore(change.getInstant())) {
                return match == null ? null : match.toInstant(offset);
            }
            from = change.getInstant();
        }
    }

    /** Any other rule fires once for each matching local time, as {@link LocalTimes#toInstant} places it. */
    private @Nullable Instant inLocalTime(Instant from, ZoneRules zone) {
        // Use the offset of the second before. If the clocks jump at this very instant, the times that they skip are
        // due now.
        LocalDateTime local = LocalDateTime.ofInstant(from, zone.getOffset(from.minusSeconds(1)));
        ZoneOffsetTransition change = zone.getTransition(local);
        if (change != null && change.isOverlap() && from.isAfter(change.getInstant())) {
            local = change.getDateTimeBefore(); // The clocks are repeating times that have already fired.
        }
        LocalDateTime match = firstFrom(local);
        return match == null ? null : LocalTimes.toInstant(match, zone);
    }

    private @Nullable LocalDateTime firstFrom(LocalDateTime from) {
        LocalDate date = from.toLocalDate();
        for (LocalTime earliest = from.toLocalTime();
                date.getYear() <= from.getYear() + SEARCH_YEARS;
                earliest = LocalTime.MIDNIGHT) {
            if (!months.get(date.getMonthValue())) {
                date = date.withDayOfMonth(1).plusMonths(1);
                continue;
            }
            LocalTime time = days.test(date) ? firstFrom(earliest) : null;
            if (time != null) {
                return date.atTime(time);
            }
            date = date.plusDays(1);
        }
        return null;
    }

    private @Nullable LocalTime firstFrom(LocalTime from) {
        if (hours.get(from.getHour())) {
            int second = minutes.get(from.getMinute()) ? seconds.nextSetBit(from.getSecond()) : -1;
            if (second >= 0) {
                return from.withSecond(second);
            }
            int minute = minutes.nextSetBit(from.getMinute() + 1);
            if (minute >= 0) {
                return LocalTime.of(from.getHour(), minute, seconds.nextSetBit(0));
            }
        }
        int hour = hours.nextSetBit(from.getHour() + 1);
        return hour < 0 ? null : LocalTime.of(hour, minutes.nextSetBit(0), seconds.nextSetBit(0));
    }
}
