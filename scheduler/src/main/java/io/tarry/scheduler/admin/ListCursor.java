package io.tarry.scheduler.admin;

import io.tarry.scheduler.index.Timer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Where a page of pending records starts. As text it looks like {@code 1798200000000-4711}, with two more numbers in the listing of a tag.
 *
 * @param after the page has only timers that sort after this {@linkplain Timer#point point}
 * @param groupFrom for a tag, the position in the log at which the current group of its timers starts
 * @param groupEnd where that group ends, or 0 if the group has not been read yet
 */
public record ListCursor(Timer after, long groupFrom, long groupEnd) {
    public static final ListCursor START = after(Timer.point(0, 0));

    private static final Pattern TEXT = Pattern.compile("([0-9]{1,19})-([0-9]{1,19})(?:-([0-9]{1,19})-([0-9]{1,19}))?");

    static ListCursor after(Timer timer) {
        return new ListCursor(timer, 0, 0);
    }

    /** Throws {@link IllegalArgumentException} if the text is not a cursor. */
    public static ListCursor parse(String text) {
        Matcher parts = TEXT.matcher(text);
        if (!parts.matches()) {
            throw new IllegalArgumentException("That is not the cursor of a listing.");
        }
        Timer after = Timer.point(Long.parseLong(parts.group(1)), Long.parseLong(parts.group(2)));
        return parts.group(3) == null
                ? after(after)
                : new ListCursor(after, Long.parseLong(parts.group(3)), Long.parseLong(parts.group(4)));
    }

    /** Returns the cursor that goes on after a timer of the same group. */
    ListCursor resumingAfter(Timer timer) {
        return new ListCursor(timer, groupFrom, groupEnd);
    }

    @Override
    public String toString() {
        return after.dueMs() + "-" + after.arrival()
                + (groupFrom == 0 && groupEnd == 0 ? "" : "-" + groupFrom + "-" + groupEnd);
    }
}
