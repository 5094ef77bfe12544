package io.tarry.scheduler.index;

import io.tarry.store.sorted.RunFile;
import java.nio.file.Path;

/**
 * A file of sorted timers. They are stored in blocks of 512, of which the last may be shorter. A checksum follows each
 * block.
 */
record TimerRun(RunFile file, long count) {
    static final int BLOCK_TIMERS = 512;
    static final int BLOCK_BYTES = BLOCK_TIMERS * Timer.BYTES + Integer.BYTES;

    Path path() {
        return file.path();
    }

    long bytes() {
        long blocks = (count + BLOCK_TIMERS - 1) / BLOCK_TIMERS;
        return count * Timer.BYTES + blocks * Integer.BYTES;
    }
}
