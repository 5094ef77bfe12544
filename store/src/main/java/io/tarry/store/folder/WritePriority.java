package io.tarry.store.folder;

/** In which order writes stop as the disk fills. */
public enum WritePriority {
    /** New records. They stop first. */
    PRODUCE,
    /** Held records that are due. */
    RELEASE,
    /** Committed offsets, deletions and all else that is small, or that frees space. */
    ESSENTIAL
}
