package io.tarry.store.folder;

/** The priority of a write when the disk is nearly full. Writes are refused in the order of these constants. */
public enum WritePriority {
    /** New records from producers. These are refused first. */
    PRODUCE,
    /** The release of timers that are due. */
    RELEASE,
    /** Committed offsets, deletions, and every other write that is small or frees space. These are refused last. */
    ESSENTIAL
}
