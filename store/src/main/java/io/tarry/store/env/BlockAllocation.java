package io.tarry.store.env;

import com.sun.jna.Native;
import com.sun.jna.Platform;
import java.nio.file.Path;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Gives a range of a file its disk blocks, with Linux's {@code fallocate}, for which the JDK has no call. The native library is loaded on first
 * use, so a broker that writes little never loads it.
 */
final class BlockAllocation {
    private static final Logger LOG = LoggerFactory.getLogger(BlockAllocation.class);
    private static final int O_WRONLY = 1;
    private static final int FALLOC_FL_KEEP_SIZE = 1;
    private static final boolean IS_AVAILABLE = link();

    private BlockAllocation() {}

    private static boolean link() {
        try {
            if (!Platform.isLinux() || !Platform.is64Bit()) {
                return false;
            }
            Native.register(BlockAllocation.class, Platform.C_LIBRARY_NAME);
            return true;
        } catch (LinkageError e) {
            LOG.info(
                    "The log gets its disk blocks only as it is written, which is a little slower: {}", e.getMessage());
            return false;
        }
    }

    /** A failure is not reported, because the writes that follow then allocate their own blocks, and report a full disk themselves. */
    static void request(Path file, long position, long bytes) {
        int descriptor = IS_AVAILABLE ? open(file.toString(), O_WRONLY) : -1;
        if (descriptor >= 0) {
            fallocate(descriptor, FALLOC_FL_KEEP_SIZE, position, bytes);
            close(descriptor);
        }
    }

    private static native int open(String path, int flags);

    private static native int fallocate(int descriptor, int mode, long position, long bytes);

    private static native int close(int descriptor);
}
