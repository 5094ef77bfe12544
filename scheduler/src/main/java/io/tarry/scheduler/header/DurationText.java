package io.tarry.scheduler.header;

import java.math.BigDecimal;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Reads a duration that is written with units, with colons or in ISO 8601. It fails as {@link TimeSyntax} describes.
 */
final class DurationText {
    /** One number with its unit. A comma or "and" may join it to the one before, as in "1 hour and 30 minutes". */
    private static final Pattern PART = Pattern.compile(
            "\\G(?:(?<=\\p{L})(?:,? and | ?,))? ?(?<amount>[0-9]+(?:\\.[0-9]*)?|\\.[0-9]+) ?(?<unit>\\p{L}+)");

    /**
     * Hours, minutes and seconds between colons. Python, pandas and PostgreSQL put days in front as a word, with a sign
     * of their own: {@code -1 day, 23:59:55} is five seconds ago. .NET puts them before a dot: {@code 3.00:00:00}.
     */
    private static final Pattern WITH_COLONS = Pattern.compile("(?:(?<wordDays>[+-]?[0-9]+) ?d(?:ays?)? ?,? ?)?"
            + "(?<sign>[+-])?(?:(?<dotDays>[0-9]+)\\.(?=[0-9]{2}:))?"
            + "(?<hours>[0-9]+):(?<minutes>[0-5][0-9]):(?<seconds>[0-5][0-9](?:\\.[0-9]+)?)");

    /** {@link Duration#parse} reads all of an ISO duration but its weeks. */
    private static final Pattern ISO_WEEKS = Pattern.compile("p(?<weeks>[0-9]+)w(?<rest>.*)");

    private static final Pattern SPACE_BESIDE_A_LETTER = Pattern.compile("(?<=[a-z]) | (?=[a-z])");

    private static final int NANO_DIGITS = 6;
    private static final Map<String, ChronoUnit> UNITS = unitsByName(Map.of(
            ChronoUnit.NANOS, List.of("ns", "nsec", "nano", "nanosecond"),
            // The second name has the micro sign, and the third has the Greek letter.
            ChronoUnit.MICROS, List.of("us", "µs", "μs", "usec", "micro", "microsecond"),
            ChronoUnit.MILLIS, List.of("ms", "msec", "milli", "millisecond"),
            ChronoUnit.SECONDS, List.of("s", "sec", "second"),
            ChronoUnit.MINUTES, List.of("m", "min", "minute"),
            ChronoUnit.HOURS, List.of("h", "hr", "hour"),
            ChronoUnit.DAYS, List.of("d", "day"),
            ChronoUnit.WEEKS, List.of("w", "wk", "week")));
    private static final Set<String> MONTHS_AND_YEARS =
            Set.of("mo", "mos", "mon", "mons", "month", "months", "y", "yr", "yrs", "year", "years");

    private DurationText() {}

    /**
     * Returns the exact number of milliseconds. The caller must have reduced all white space to single spaces between
     * the parts.
     */
    static BigDecimal toMs(String mixedCase) {
        String text = mixedCase.toLowerCase(Locale.ROOT);
        if (text.contains(":")) {
            return withColonsMs(text);
        }
        boolean negative = text.startsWith("-");
        String unsigned = (negative || text.startsWith("+") ? text.substring(1) : text).strip();
        // Kotlin prints a negative duration of several parts as -(1h 30m).
        if (negative && unsigned.startsWith("(") && unsigned.endsWith(")")) {
            unsigned = unsigned.substring(1, unsigned.length() - 1);
        }
        BigDecimal ms = unsigned.startsWith("p") ? isoMs(unsigned) : sumOfPartsMs(unsigned);
        return negative ? ms.negate() : ms;
    }

    private static BigDecimal withColonsMs(String text) {
        Matcher parts = WITH_COLONS.matcher(text);
        if (!parts.matches()) {
            throw new IllegalArgumentException("is not a duration in hours, minutes and seconds, such as 0:30:00");
        }
        BigDecimal ms = amountMs(parts.group("dotDays"), ChronoUnit.DAYS)
                .add(amountMs(parts.group("hours"), ChronoUnit.HOURS))
                .add(amountMs(parts.group("minutes"), ChronoUnit.MINUTES))
                .add(amountMs(parts.group("seconds"), ChronoUnit.SECONDS));
        return amountMs(parts.group("wordDays"), ChronoUnit.DAYS)
                .add("-".equals(parts.group("sign")) ? ms.negate() : ms);
    }

    private static BigDecimal isoMs(String spaced) {
        String text =
                spaced.contains(" ") ? SPACE_BESIDE_A_LETTER.matcher(spaced).replaceAll("") : spaced;
        try {
            Matcher parts = ISO_WEEKS.matcher(text);
            if (!parts.matches()) {
                return durationMs(Duration.parse(text));
            }
            String rest = parts.group("rest");
            return amountMs(parts.group("weeks"), ChronoUnit.WEEKS)
                    .add(durationMs(rest.isEmpty() ? Duration.ZERO : Duration.parse("p" + rest)));
        } catch (DateTimeException e) {
            throw new IllegalArgumentException("is not a duration in weeks, days, hours, minutes and seconds", e);
        }
    }

    private static BigDecimal sumOfPartsMs(String text) {
        BigDecimal sum = BigDecimal.ZERO;
        int end = 0;
        for (Matcher part = PART.matcher(text); part.find(); end = part.end()) {
            ChronoUnit unit = UNITS.get(part.group("unit"));
            if (unit == null) {
                throw new IllegalArgumentException(
                        MONTHS_AND_YEARS.contains(part.group("unit"))
                                ? "is in months or years, which have no fixed length"
                                : "has a unit other than w, d, h, m, s, ms, us and ns, or their English names");
            }
            sum = sum.add(amountMs(part.group("amount"), unit));
        }
        if (end == 0 || end < text.length()) {
            throw new IllegalArgumentException("is not a duration");
        }
        return sum;
    }

    private static BigDecimal amountMs(@Nullable String amount, ChronoUnit unit) {
        return amount == null ? BigDecimal.ZERO : new BigDecimal(amount).multiply(durationMs(unit.getDuration()));
    }

    private static BigDecimal durationMs(Duration duration) {
        return BigDecimal.valueOf(duration.toSeconds())
                .movePointRight(3)
                .add(BigDecimal.valueOf(duration.toNanosPart(), NANO_DIGITS));
    }

    /** Adds the plural of each name that is a word rather than a symbol. */
    private static Map<String, ChronoUnit> unitsByName(Map<ChronoUnit, List<String>> namesByUnit) {
        var units = new HashMap<String, ChronoUnit>();
        namesByUnit.forEach((unit, names) -> {
            for (String name : names) {
                units.put(name, unit);
                if (name.length() > 1 && !name.endsWith("s")) {
                    units.put(name + "s", unit);
                }
            }
        });
        return Map.copyOf(units);
    }
}
