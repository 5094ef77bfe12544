package io.tarry.scheduler.header;

import java.text.Format;
import java.text.ParsePosition;
import java.time.format.DateTimeFormatter;
import java.time.format.ResolverStyle;
import java.util.List;
import java.util.Locale;

/**
 * Refuses a number that is really a date and time without separators, such as {@code 202801010900}. Taken as
 * milliseconds, those twelve digits would be an instant in 1976 or a delay of six years. With fewer or more digits,
 * such a date is outside the range of accepted instants anyway.
 */
final class CompactDates {
    private static final long FIRST_OF_TWELVE_DIGITS = 100_000_000_000L;
    private static final long END_OF_TWELVE_DIGITS = 1_000_000_000_000L;
    private static final long FIRST_OF_YEAR_2000 = 2000_00_00_00_00L;
    private static final long END_OF_YEAR_2099 = 2100_00_00_00_00L;

    private static final Format YEAR_FIRST = format("uuuuMMddHHmm");
    private static final List<Format> ALL_ORDERS =
            List.of(YEAR_FIRST, format("uuMMddHHmmss"), format("ddMMuuuuHHmm"), format("MMdduuuuHHmm"));

    private CompactDates() {}

    /**
     * Returns the instant, unless its digits read as a date in any common order of fields. Every real instant of twelve
     * digits is before 2002, so no sensible input is refused.
     */
    static long checkInstant(long epochMs) {
        if (epochMs >= FIRST_OF_TWELVE_DIGITS
                && epochMs < END_OF_TWELVE_DIGITS
                && ALL_ORDERS.stream().anyMatch(format -> isDate(epochMs, format))) {
            throw new IllegalArgumentException("looks like a date and time with no separators and no zone");
        }
        return epochMs;
    }

    /**
     * Returns the delay, unless its digits read as a date. A delay of a few years also has twelve digits, so only a
     * date of this century that starts with its year is refused.
     */
    static long checkDelay(long delayMs) {
        if (delayMs >= FIRST_OF_YEAR_2000 && delayMs < END_OF_YEAR_2099 && isDate(delayMs, YEAR_FIRST)) {
            throw new IllegalArgumentException("looks like a date and time, which belongs in x-deliver-at with a zone");
        }
        return delayMs;
    }

    private static boolean isDate(long digits, Format format) {
        return format.parseObject(Long.toString(digits), new ParsePosition(0)) != null;
    }

    private static Format format(String pattern) {
        return DateTimeFormatter.ofPattern(pattern, Locale.ROOT)
                .withResolverStyle(ResolverStyle.STRICT)
                .toFormat();
    }
}
