package io.tarry.store.folder;

import io.tarry.store.log.AppendMode;
import java.nio.file.Path;
import java.util.OptionalInt;

/**
 * The settings of a store.
 *
 * @param segmentBytes the size of each CommitLog file, which is fixed when the folder is created. If it is empty, an
 *     existing folder keeps its size, and a new one gets {@link #DEFAULT_SEGMENT_BYTES}.
 * @param flushIntervalMs how long an appended frame may wait before it is flushed
 * @param checkpointBytes how much log may be written between checkpoints, and so how much recovery replays
 */
public record StoreConfig(
        Path folder, OptionalInt segmentBytes, long flushIntervalMs, long checkpointBytes, AppendMode appendMode) {
    public static final AppendMode DEFAULT_APPEND_MODE = AppendMode.WRITE;
    public static final int DEFAULT_SEGMENT_BYTES = 1 << 30;
    public static final long DEFAULT_FLUSH_INTERVAL_MS = 500;
    public static final long DEFAULT_CHECKPOINT_BYTES = 256L << 20;

    public StoreConfig(Path folder, OptionalInt segmentBytes, long flushIntervalMs, long checkpointBytes) {
        this(folder, segmentBytes, flushIntervalMs, checkpointBytes, DEFAULT_APPEND_MODE);
    }
}
