package io.tarry.scheduler.entry;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The permanent name of a delayed record: its queue and offset in the schedule topic. As text it looks like
 * {@code 18-4711}.
 */
public record TimerHandle(int queue, long offset) {
    private static final Pattern TEXT = Pattern.compile("([0-9]{1,3})-([0-9]{1,18})");

    /** Parses a handle, or throws {@link IllegalArgumentException} if the text is not one. */
    public static TimerHandle parse(String text) {
        Matcher parts = TEXT.matcher(text);
        if (!parts.matches()) {
            throw new IllegalArgumentException("A handle looks like 18-4711.");
        }
        return new TimerHandle(Integer.parseInt(parts.group(1)), Long.parseLong(parts.group(2)));
    }

    @Override
    public String toString() {
        return queue + "-" + offset;
    }
}
