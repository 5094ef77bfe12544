package io.tarry.scheduler.admin;

/**
 * How far an edit of many records has got. As text it looks like {@code 4711.1798200000000-4000}.
 *
 * @param arrivedThrough the last arrival when the edit began. It leaves later timers alone, which is why no record is moved twice.
 */
public record EditCursor(long arrivedThrough, ListCursor list) {
    /** Throws {@link IllegalArgumentException} if the text is not a cursor. */
    public static EditCursor parse(String text) {
        int dot = text.indexOf('.');
        return new EditCursor(
                Long.parseLong(text.substring(0, Math.max(dot, 0))), ListCursor.parse(text.substring(dot + 1)));
    }

    @Override
    public String toString() {
        return arrivedThrough + "." + list;
    }
}
