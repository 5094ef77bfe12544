package io.tarry.store.env;

import com.sun.jna.Native;
import com.sun.jna.Platform;
import com.sun.jna.Pointer;
import java.nio.MappedByteBuffer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Asks the kernel to start reading mapped pages, with {@code posix_madvise}. The JDK has only a blocking call for this,
 * which would need a thread for each read in flight. The native library is loaded on first use, so a broker whose data
 * is all in memory never loads it.
 */
final class PageAdvice {
    private static final Logger LOG = LoggerFactory.getLogger(PageAdvice.class);
    private static final int POSIX_MADV_WILLNEED = 3;

    /** The page size, or 0 if the native calls are not available. */
    private static final int PAGE_BYTES = link();

    private PageAdvice() {}

    private static int link() {
        try {
            Native.register(PageAdvice.class, Platform.C_LIBRARY_NAME);
            return Native.SIZE_T_SIZE == Long.BYTES ? getpagesize() : 0;
        } catch (LinkageError e) {
            LOG.info("Records that are not in memory will be read one batch at a time: {}", e.getMessage());
            return 0;
        }
    }

    /**
     * Starts to read a range in the background. If the native call is not available, it reads the range synchronously.
     */
    static void willNeed(MappedByteBuffer mapping, int from, int bytes) {
        if (PAGE_BYTES == 0) {
            mapping.slice(from, bytes).load();
            return;
        }
        long address = Pointer.nativeValue(Native.getDirectBufferPointer(mapping)) + from;
        long intoPage = address % PAGE_BYTES;
        // Ignore the result: after a failure, the pages are simply read on first access.
        posix_madvise(address - intoPage, bytes + intoPage, POSIX_MADV_WILLNEED);
    }

    private static native int getpagesize();

    private static native int posix_madvise(long address, long bytes, int advice);
}
