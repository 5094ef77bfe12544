package io.tarry.bench.server;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * Fills or empties the page cache. Under any broker that has run for a while it is full, so that each new page is taken from an old file.
 *
 * <p>Choosing one of the two states makes results repeatable on a virtual machine, which may have returned its unused memory to its host. The
 * first touch of such a page costs more than everything that a broker does with it, and the cost varies.
 */
public final class PageCache {
    private static final int STEP_BYTES = 8 << 20;

    /**
     * The cache counts as full when this little memory is free, since the kernel itself keeps a few hundred megabytes
     * free.
     */
    private static final long FULL_WITHIN_BYTES = 512L << 20;

    /** Linux reports free pages to the host two seconds after they were freed. */
    private static final long RETURN_TO_HOST_MS = 4000;

    private PageCache() {}

    /** Fills the cache by reading a sparse file in the folder, which takes no disk space. */
    public static void fill(Path folder) throws IOException {
        long memoryBytes = memory("MemTotal");
        ByteBuffer step = ByteBuffer.allocateDirect(STEP_BYTES);
        try (var file = new RandomAccessFile(
                Files.createDirectories(folder).resolve("ballast").toFile(), "rw")) {
            file.setLength(memoryBytes);
            for (long at = 0; at < memoryBytes && memory("MemFree") > FULL_WITHIN_BYTES; at += STEP_BYTES) {
                file.getChannel().read(step.clear(), at);
            }
        }
    }

    /** Waits until the kernel has written all changed pages to the disk. */
    public static void writeBack() throws IOException, InterruptedException {
        run("sync");
    }

    /** Drops a folder's files from the cache, except for the pages that a running broker has mapped. */
    static void drop(Path folder) throws IOException, InterruptedException {
        writeBack();
        run(
                "find",
                folder.toString(),
                "-ignore_readdir_race",
                "-type",
                "f",
                "-size",
                "+0",
                "-exec",
                "sh",
                "-c",
                "for f; do dd if=\"$f\" iflag=nocache count=0 status=none || [ ! -e \"$f\" ]; done",
                "sh",
                "{}",
                "+");
    }

    /** Drops a folder's files from the cache, and gives a virtual machine the time to return the free memory to its host. */
    public static void empty(Path folder) throws IOException, InterruptedException {
        drop(folder);
        Thread.sleep(RETURN_TO_HOST_MS);
    }

    private static void run(String... command) throws IOException, InterruptedException {
        if (new ProcessBuilder(command).inheritIO().start().waitFor() != 0) {
            throw new IOException(command[0] + " failed");
        }
    }

    private static long memory(String field) throws IOException {
        return ProcFile.bytes(Path.of("/proc/meminfo"), field);
    }
}
