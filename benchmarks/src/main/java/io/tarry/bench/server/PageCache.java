package io.tarry.bench.server;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.file.Path;

/**
 * Fills the page cache, as it would be under any broker that has run for a while, so that each new page is taken from
 * an old file.
 *
 * <p>This makes results repeatable on a virtual machine, which may have returned its unused memory to its host. The
 * first touch of such a page costs more than everything that a broker does with it, and the cost varies.
 */
public final class PageCache {
    private static final int STEP_BYTES = 8 << 20;

    /**
     * The cache counts as full when this little memory is free, since the kernel itself keeps a few hundred megabytes
     * free.
     */
    private static final long FULL_WITHIN_BYTES = 512L << 20;

    private PageCache() {}

    /** Fills the cache by reading a sparse file in the folder, which takes no disk space. */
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
