package io.tarry.scheduler.admin;

/**
 * How many records an operator's edit has changed.
 *
 * @param skipped the records that were pending but were left as they are, because they are damaged or cannot be moved that far
 */
public record EditCount(long changed, long skipped) {
    public static final EditCount NONE = new EditCount(0, 0);

    public EditCount plus(EditCount other) {
        return new EditCount(changed + other.changed, skipped + other.skipped);
    }
}
