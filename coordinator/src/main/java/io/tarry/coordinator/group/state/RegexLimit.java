package io.tarry.coordinator.group.state;

import io.tarry.store.env.Clock;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.errors.InvalidRegularExpression;
import org.jspecify.annotations.Nullable;

/**
 * Refuses a regular expression that would compile to too large a program. RE2/J expands each counted repeat in full, so
 * three nested repeats of a thousand take a billion instructions.
 */
public final class RegexLimit {
    private static final long MAX_MATCHING_NS = TimeUnit.SECONDS.toNanos(5);
    static final int MAX_EXPANDED_CHARS = 100_000;

    private static final Pattern COUNTED_REPEAT = Pattern.compile("\\{(\\d+)(?:,(\\d*))?}");

    /**
     * The characters that can end a group, a quotation or another repeat. A repeat after any other character applies to
     * a single character.
     */
    private static final String ENDS_OF_COMPOUNDS = ")}?*+E";

    private RegexLimit() {}

    /**
     * Returns a predicate that matches whole names, for use within one request. An {@link ApiException} is thrown for a
     * bad pattern, or once matching has taken too long in total.
     */
    public static Predicate<String> matcher(String regex, Clock clock) {
        check(regex);
        com.google.re2j.Pattern pattern;
        try {
            pattern = com.google.re2j.Pattern.compile(regex);
        } catch (com.google.re2j.PatternSyntaxException | StackOverflowError e) {
            throw new InvalidRegularExpression("The pattern is not in RE2 syntax, or is nested too deeply.");
        }
        long startNs = clock.monotonicNs();
        return name -> {
            if (clock.monotonicNs() - startNs > MAX_MATCHING_NS) {
                throw new InvalidRegularExpression("The pattern takes too long to match. Use a simpler one.");
            }
            return pattern.matches(name);
        };
    }

    /**
     * Throws if the pattern could expand too far. The estimate is conservative: it assumes that all repeats of more
     * than one character are nested.
     */
    public static void check(String regex) {
        double nested = 1;
        double largestSingle = 1;
        for (Matcher repeat = COUNTED_REPEAT.matcher(regex); repeat.find(); ) {
            double count = Math.max(countOf(repeat.group(1)), countOf(repeat.group(2)));
            if (repeat.start() > 0 && ENDS_OF_COMPOUNDS.indexOf(regex.charAt(repeat.start() - 1)) >= 0) {
                nested *= count;
            } else {
                largestSingle = Math.max(largestSingle, count);
            }
        }
        if (regex.length() * nested * largestSingle > MAX_EXPANDED_CHARS) {
            throw new InvalidRegularExpression(
                    "With its counted repeats written out, the pattern could pass %d characters. Use + or * in their place."
                            .formatted(MAX_EXPANDED_CHARS));
        }
    }

    private static double countOf(@Nullable String digits) {
        return digits == null || digits.isEmpty() ? 1 : Math.max(1, Double.parseDouble(digits));
    }
}
