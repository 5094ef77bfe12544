package io.tarry.broker.find;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A point in the order of the log, just before one record. All partitions share the log, so one point serves as the cursor for a whole topic.
 *
 * @param position the position of the record's batch
 * @param offset the record's offset, or a lower one
 */
public record RecordPoint(long position, long offset) {
    public static final RecordPoint START = new RecordPoint(0, 0);
    public static final RecordPoint END = new RecordPoint(Long.MAX_VALUE, 0);

    private static final Pattern TEXT = Pattern.compile("([0-9]{1,19})-([0-9]{1,19})");

    /** Reads what {@link #toString} wrote. Throws {@link IllegalArgumentException} for any other text. */
    public static RecordPoint parse(String text) {
        Matcher parts = TEXT.matcher(text);
        if (!parts.matches()) {
            throw new IllegalArgumentException("Not a cursor: " + text);
        }
        return new RecordPoint(Long.parseLong(parts.group(1)), Long.parseLong(parts.group(2)));
    }

    /** Returns whether this point lies before the record at a position and an offset. */
    public boolean precedes(long batchPosition, long recordOffset) {
        return position == batchPosition ? offset <= recordOffset : position < batchPosition;
    }

    @Override
    public String toString() {
        return position + "-" + offset;
    }
}
