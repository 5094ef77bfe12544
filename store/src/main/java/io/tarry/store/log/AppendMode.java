package io.tarry.store.log;

/** How frames reach their segment. Either way, a frame is in the page cache before anyone hears of it. */
public enum AppendMode {
    /** They are built in the mapping, which takes no system call. */
    MMAP,
    /** Each is built in a buffer and written in one call, as with RocketMQ's transient pool. */
    WRITE
}
