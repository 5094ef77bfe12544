package io.tarry.scheduler.header;

import java.text.ParsePosition;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.format.ResolverStyle;
import java.time.temporal.ChronoField;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Reads an instant that is written as a date, a time of day and an offset from UTC. It cuts the text into those three,
 * and has {@code java.time} read each. It fails as {@link TimeSyntax} describes.
 */
final class InstantText {
    /** The time of day is the only part with a colon before the zone, so it shows where to cut. */
    private static final Pattern PARTS = Pattern.compile("(?<date>[^:]*[0-9])(?: ?T ?|,? (?:AT )?)"
            + "(?<time>[0-9]{1,2}:[0-9:.,]++|[0-9]{6}(?![0-9])[0-9.,]*+)(?: ?(?<half>[AP]M)\\b)?(?<rest>.*)");

    /** A zone's name in brackets, as JavaScript, mail and Java add it, or Go's reading of the monotonic clock. */
    private static final Pattern REMARK = Pattern.compile(" ?(?:\\(.*\\)|\\[[^\\]]+\\])$| M=[+-][0-9.]+$");

    /** The Unix {@code date} command, git and Java's {@code Date} print the year after the time of day. */
    private static final Pattern LATE_YEAR = Pattern.compile(" [0-9]{4}(?= |$)");

    private static final Set<String> UTC = Set.of("Z", "UT", "UTC", "GMT");

    /**
     * An offset may follow UTC or GMT directly, as in JavaScript, or a zone's abbreviation after a space, as in Rails.
     * Go prints the abbreviation after it, or the offset again if the zone has none. Elixir adds the zone's name to
     * that.
     */
    private static final Pattern OFFSET = Pattern.compile("(?:(?:UTC|GMT) ?|[A-Z]{3,5} (?=[+-][0-9]{2}:?[0-9]{2}))?"
            + "(?<offset>[+-][0-9:]+)(?: (?<again>[+-][0-9]+)| [A-Z]{3,5}(?: [A-Z]+/\\S+)?)?");

    private static final Pattern ZONE_NAME = Pattern.compile("[A-Z][A-Z_/]*");
    private static final Pattern DAY_OR_MONTH_FIRST = Pattern.compile("[0-9]{1,2}[-/.][0-9]{1,2}[-/.][0-9]{2,4}");

    private static final String WEEKDAY = "[[EEEE][EEE][,] ]";
    private static final List<DateTimeFormatter> OTHER_DATES = List.of(
            strict(pattern(WEEKDAY + "d [MMMM][MMM] uuuu")),
            strict(pattern(WEEKDAY + "[MMMM][MMM] d[,] uuuu")),
            strict(pattern("uuuu/MM/dd")),
            strict(pattern("uuuuMMdd")));

    private static final DateTimeFormatter TIME = time("H:mm[:ss");
    private static final DateTimeFormatter TIME_WITH_HALF_OF_DAY = time("ah:mm[:ss");
    private static final DateTimeFormatter TIME_WITHOUT_COLONS = time("HHmm[ss");

    private InstantText() {}

    /**
     * Returns epoch milliseconds, rounded up. The caller must have reduced all white space to single spaces between the
     * parts.
     */
    static long toEpochMs(String text, @Nullable Function<LocalDateTime, Instant> placeLocalTime) {
        Matcher parts = PARTS.matcher(text.toUpperCase(Locale.ROOT));
        if (!parts.matches()) {
            throw new IllegalArgumentException("is not a time");
        }
        String date = parts.group("date");
        String zone = parts.group("rest");
        if (!zone.equals("Z")) {
            zone = REMARK.matcher(zone).replaceFirst("");
            Matcher year = LATE_YEAR.matcher(zone);
            if (year.find()) {
                date += year.group();
                zone = year.replaceFirst("");
            }
        }
        try {
            LocalDateTime local = dateOf(date).atTime(timeOf(parts));
            Instant instant = zone.isBlank() && placeLocalTime != null
                    ? placeLocalTime.apply(local)
                    : local.toInstant(offsetOf(zone.strip()));
            return instant.plusNanos(999_999).toEpochMilli();
        } catch (DateTimeException | ArithmeticException e) {
            throw new IllegalArgumentException("is not a real date and time", e);
        }
    }

    private static LocalDate dateOf(String text) {
        if (text.indexOf('-') >= "uuuu".length()) {
            return LocalDate.parse(text, DateTimeFormatter.ISO_LOCAL_DATE);
        }
        for (DateTimeFormatter format : OTHER_DATES) {
            var position = new ParsePosition(0);
            if (format.parseUnresolved(text, position) != null && position.getIndex() == text.length()) {
                return LocalDate.parse(text, format);
            }
        }
        throw new IllegalArgumentException(
                DAY_OR_MONTH_FIRST.matcher(text).matches()
                        ? "has a date whose order of day and month depends on the country"
                        : "is not a time");
    }

    private static LocalTime timeOf(Matcher parts) {
        String time = parts.group("time").replace(',', '.');
        String half = parts.group("half");
        if (half != null) {
            return LocalTime.parse(half + time, TIME_WITH_HALF_OF_DAY);
        }
        return LocalTime.parse(time, time.contains(":") ? TIME : TIME_WITHOUT_COLONS);
    }

    private static ZoneOffset offsetOf(String zone) {
        if (UTC.contains(zone)) {
            return ZoneOffset.UTC;
        }
        Matcher parts = OFFSET.matcher(zone);
        if (parts.matches()) {
            ZoneOffset offset = ZoneOffset.of(parts.group("offset"));
            if (parts.group("again") != null
                    && !ZoneOffset.of(parts.group("again")).equals(offset)) {
                throw new IllegalArgumentException("has two offsets that differ");
            }
            return offset;
        }
        if (zone.isEmpty()) {
            throw new IllegalArgumentException("has no time zone");
        }
        throw new IllegalArgumentException(
                ZONE_NAME.matcher(zone).matches()
                        ? "names a zone without its offset from UTC, so it could mean more than one time"
                        : "does not end in an offset, UTC or GMT");
    }

    /**
     * Builds the format of a time of day. The pattern must leave the bracket of its optional seconds open, so that a
     * fraction is accepted only after seconds.
     */
    private static DateTimeFormatter time(String upToSeconds) {
        return strict(pattern(upToSeconds).appendFraction(ChronoField.NANO_OF_SECOND, 0, 9, /* decimalPoint= */ true));
    }

    private static DateTimeFormatterBuilder pattern(String pattern) {
        return new DateTimeFormatterBuilder().parseCaseInsensitive().appendPattern(pattern);
    }

    private static DateTimeFormatter strict(DateTimeFormatterBuilder builder) {
        return builder.toFormatter(Locale.US).withResolverStyle(ResolverStyle.STRICT);
    }
}
