package io.tarry.scheduler.header;

import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.LocalDate;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Reads delays and instants as people and libraries write them. Anything finer than a millisecond rounds up, so that no
 * record is early. Each failure is an {@link IllegalArgumentException} whose message continues "the value ...".
 */
public final class TimeSyntax {
    private static final Pattern INTEGER = Pattern.compile("[+-]?[0-9]+");
    private static final Pattern FRACTION = Pattern.compile("[+-]?([0-9]+\\.[0-9]*|\\.[0-9]+)");
    private static final Pattern PART = Pattern.compile("\\G\\s*([0-9]+(?:\\.[0-9]*)?|\\.[0-9]+)\\s*(\\p{L}+)");
    private static final Pattern DATE_TIME =
            Pattern.compile("(?<date>[0-9]{4}-[0-9]{2}-[0-9]{2})\\s*[T\\s]\\s*(?<time>[0-9]{2}:[0-9:.]+)"
                    + "\\s*(?<offset>Z|[+-][0-9:]+)?(?:\\[[^\\]]+\\])?");

    private static final int NANO_DIGITS = 6;
    private static final Map<String, Duration> UNITS = Map.of(
            "ns", Duration.ofNanos(1),
            "us", Duration.ofNanos(1000),
            "µs", Duration.ofNanos(1000), // The micro sign.
            "μs", Duration.ofNanos(1000), // The Greek letter.
            "ms", Duration.ofMillis(1),
            "s", Duration.ofSeconds(1),
            "m", Duration.ofMinutes(1),
            "h", Duration.ofHours(1),
            "d", Duration.ofDays(1));

    private TimeSyntax() {}

    /** Reads {@code 1500}, {@code 1.5h}, {@code 1h30m} or {@code PT30S}. */
    public static long delayMs(String text) {
        if (isNumber(text)) {
            return integer(text);
        }
        boolean negative = text.startsWith("-");
        String unsigned = (negative || text.startsWith("+") ? text.substring(1) : text).toLowerCase(Locale.ROOT);
        BigDecimal ms = unsigned.startsWith("p") ? isoMs(unsigned) : sumOfPartsMs(unsigned);
        return exact((negative ? ms.negate() : ms).setScale(0, RoundingMode.CEILING));
    }

    /** Reads {@code 1798200000000}, {@code 2027-01-05T09:00:00Z} or {@code 2027-01-05 10:00:00+01:00}. */
    public static long instantMs(String text) {
        if (isNumber(text)) {
            return integer(text);
        }
        Matcher parts = DATE_TIME.matcher(text.toUpperCase(Locale.ROOT));
        if (!parts.matches()) {
            throw new IllegalArgumentException("is not a time");
        }
        if (parts.group("offset") == null) {
            throw new IllegalArgumentException("has no time zone");
        }
        try {
            return LocalDate.parse(parts.group("date"))
                    .atTime(LocalTime.parse(parts.group("time")))
                    .toInstant(ZoneOffset.of(parts.group("offset")))
                    .plusNanos(999_999)
                    .toEpochMilli();
        } catch (DateTimeException e) {
            throw new IllegalArgumentException("is not a real date and time", e);
        }
    }

    static long integer(String text) {
        if (!INTEGER.matcher(text).matches()) {
            throw new IllegalArgumentException(
                    FRACTION.matcher(text).matches() ? "is a fraction with no unit" : "is not a whole number");
        }
        return exact(new BigDecimal(text));
    }

    private static boolean isNumber(String text) {
        return INTEGER.matcher(text).matches() || FRACTION.matcher(text).matches();
    }

    private static BigDecimal isoMs(String text) {
        try {
            return toMs(Duration.parse(text));
        } catch (DateTimeException e) {
            throw new IllegalArgumentException("is not a duration in days, hours, minutes and seconds", e);
        }
    }

    private static BigDecimal sumOfPartsMs(String text) {
        BigDecimal sum = BigDecimal.ZERO;
        int end = 0;
        for (Matcher part = PART.matcher(text); part.find(); end = part.end()) {
            Duration unit = UNITS.get(part.group(2));
            if (unit == null) {
                throw new IllegalArgumentException("has a unit other than d, h, m, s, ms, us and ns");
            }
            sum = sum.add(new BigDecimal(part.group(1)).multiply(toMs(unit)));
        }
        if (end == 0 || end < text.length()) {
            throw new IllegalArgumentException("is not a duration");
        }
        return sum;
    }

    private static BigDecimal toMs(Duration duration) {
        return BigDecimal.valueOf(duration.toSeconds())
                .movePointRight(3)
                .add(BigDecimal.valueOf(duration.toNanosPart(), NANO_DIGITS));
    }

    private static long exact(BigDecimal whole) {
        try {
            return whole.longValueExact();
        } catch (ArithmeticException e) {
            throw new IllegalArgumentException("is too large", e);
        }
    }
}
