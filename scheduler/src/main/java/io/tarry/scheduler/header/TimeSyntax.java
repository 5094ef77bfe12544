package io.tarry.scheduler.header;

import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.Instant;
import java.time.LocalDateTime;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Reads delays and instants as people and libraries write them. This class decides what a bare number means, and leaves
 * other text to {@link DurationText} and {@link InstantText}. Anything finer than a millisecond rounds up, so that no
 * record is early. Each failure is an {@link IllegalArgumentException} whose message continues "the value ...".
 */
public final class TimeSyntax {
    /** An instant in 1973. An earlier due time is refused, because its sender has most likely given seconds or left it at zero. */
    public static final long MIN_INSTANT_MS = 100_000_000_000L;

    /** JavaScript ends a date with the zone's name in the user's language, which can take over a hundred bytes. */
    static final int MAX_LENGTH = 256;

    private static final Pattern SPACES = Pattern.compile("[\\h\\v]+");
    private static final Pattern NUMBER = Pattern.compile("[+-]?(?:[0-9]+(?:\\.[0-9]*)?|\\.[0-9]+)");

    /** Jackson writes a {@code Duration} or an {@code Instant} as seconds with exactly this many decimals. */
    private static final int DECIMALS_OF_SECONDS = 9;

    private TimeSyntax() {}

    /** Reads a delay such as {@code 1500}, {@code 1h30m}, {@code 30 minutes}, {@code 0:30:00} or {@code PT30S}. */
    public static long delayMs(String value) {
        String text = withPlainSpaces(value);
        if (!NUMBER.matcher(text).matches()) {
            return roundedUp(DurationText.toMs(text));
        }
        var number = new BigDecimal(text);
        if (number.scale() == DECIMALS_OF_SECONDS) {
            return roundedUp(number.movePointRight(3));
        }
        return CompactDates.checkDelay(integer(text));
    }

    /** Reads an instant such as {@code 1798200000000}, {@code 2027-01-05T09:00:00Z} or {@code 5 Jan 2027 09:00 GMT}. */
    public static long instantMs(String value) {
        return instantMs(value, null);
    }

    /** Like {@link #instantMs(String)}. If {@code placeLocalTime} is given, it turns a date and time with no zone into an instant. */
    static long instantMs(String value, @Nullable Function<LocalDateTime, Instant> placeLocalTime) {
        String text = withPlainSpaces(value);
        if (!NUMBER.matcher(text).matches()) {
            return InstantText.toEpochMs(text, placeLocalTime);
        }
        var number = new BigDecimal(text);
        if (number.scale() == DECIMALS_OF_SECONDS) {
            return roundedUp(number.movePointRight(3));
        }
        return CompactDates.checkInstant(roundedUp(number));
    }

    /** Reads a level, which is a whole number. */
    static long level(String value) {
        return CompactDates.checkDelay(integer(withPlainSpaces(value)));
    }

    private static long integer(String text) {
        if (!NUMBER.matcher(text).matches()) {
            throw new IllegalArgumentException("is not a whole number");
        }
        if (text.contains(".")) {
            throw new IllegalArgumentException("is a fraction with no unit");
        }
        return roundedUp(new BigDecimal(text));
    }

    /** Turns each run of white space into one space. Formatters for people put no-break spaces between the parts. */
    private static String withPlainSpaces(String value) {
        if (value.length() > MAX_LENGTH) {
            throw new IllegalArgumentException("is longer than " + MAX_LENGTH + " characters");
        }
        for (int i = 0; i < value.length(); i++) {
            if (value.charAt(i) <= ' ' || value.charAt(i) > '~') {
                return SPACES.matcher(value).replaceAll(" ").strip();
            }
        }
        return value;
    }

    private static long roundedUp(BigDecimal ms) {
        try {
            return ms.setScale(0, RoundingMode.CEILING).longValueExact();
        } catch (ArithmeticException e) {
            throw new IllegalArgumentException("is too large", e);
        }
    }
}
