package io.tarry.bench.server;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.file.Path;

/**
 * Puts the page cache in the state that it has under any broker that has run for a while: full, so that each new page
 * is one that the kernel has just taken from an old file. A virtual machine may have handed its unused memory back to
 * its host, and then the first touch of a page costs more than all that a broker does with it, by an amount that
 * varies.
 */
public final class PageCache {
    private static final int STEP_BYTES = 8 << 20;

    /** The kernel itself keeps a few hundred megabytes free. */
    private static final long FULL_WITHIN_BYTES = 512L << 20;

    private PageCache() {}

    /** Reads a sparse file in the folder, which takes no disk, until no memory is left unused. */
    public static void fill(Path folder) throws IOException {
        long memoryBytes = memory("MemTotal");
        ByteBuffer step = ByteBuffer.allocateDirect(STEP_BYTES);
        try (var file = new RandomAccessFile(folder.resolve("ballast").toFile(), "rw")) {
            file.setLength(memoryBytes);
            for (long at = 0; at < memoryBytes && memory("MemFree") > FULL_WITHIN_BYTES; at += STEP_BYTES) {
                file.getChannel().read(step.clear(), at);
            }
        }
    }

    private static long memory(String field) throws IOException {
        return ProcFile.bytes(Path.of("/proc/meminfo"), field);
    }
}
