package io.tarry.store.log;

/**
 * How frames are written to their segment. In both modes, a frame is in the page cache before it is visible or
 * acknowledged.
 */
public enum AppendMode {
    /** Each frame is built directly in the mapped segment, which needs no system call. */
    MMAP,
    /** Each frame is built in a buffer and written with one system call, as with RocketMQ's transient pool. */
    WRITE
}
