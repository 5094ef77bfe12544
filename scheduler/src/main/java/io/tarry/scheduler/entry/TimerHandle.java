package io.tarry.scheduler.entry;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Names a held record for good: by its partition and offset in the schedule topic. Its text is {@code 18-4711}. */
public record TimerHandle(int queue, long offset) {
    private static final Pattern TEXT = Pattern.compile("([0-9]{1,3})-([0-9]{1,18})");

    /** Throws {@link IllegalArgumentException} if the text is no handle. */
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
