package io.tarry.scheduler.history;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Where a page of an id's history starts. As text it looks like {@code 4711-90210-88000}.
 *
 * @param arrival the page has only later events
 * @param historyPosition no {@link EntryKind#HISTORY} entry before this position has any of them
 * @param outcomesPosition the same for {@link EntryKind#OUTCOMES} entries
 */
public record HistoryCursor(long arrival, long historyPosition, long outcomesPosition) {
    public static final HistoryCursor START = new HistoryCursor(0, 0, 0);

    private static final Pattern TEXT = Pattern.compile("([0-9]{1,18})-([0-9]{1,18})-([0-9]{1,18})");

    /** Throws {@link IllegalArgumentException} if the text is not a cursor. */
    public static HistoryCursor parse(String text) {
        Matcher parts = TEXT.matcher(text);
        if (!parts.matches()) {
            throw new IllegalArgumentException("That is not the cursor of a history.");
        }
        return new HistoryCursor(
                Long.parseLong(parts.group(1)), Long.parseLong(parts.group(2)), Long.parseLong(parts.group(3)));
    }

    @Override
    public String toString() {
        return arrival + "-" + historyPosition + "-" + outcomesPosition;
    }
}
