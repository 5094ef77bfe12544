package io.tarry.store.env;

import com.sun.jna.Native;
import com.sun.jna.Platform;
import com.sun.jna.Pointer;
import java.nio.MappedByteBuffer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Has the kernel begin to read mapped pages. The JDK can only do that and wait, which would take a thread for each read
 * in flight. The native library is loaded when this is first used, so a broker whose data is all in memory never pays
 * for it.
 */
final class PageAdvice {
    private static final Logger LOG = LoggerFactory.getLogger(PageAdvice.class);
    private static final int POSIX_MADV_WILLNEED = 3;

    /** Or 0 where the calls cannot be made. */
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

    /** Where the kernel cannot be asked, it waits for the pages. */
    static void willNeed(MappedByteBuffer mapping, int from, int bytes) {
        if (PAGE_BYTES == 0) {
            mapping.slice(from, bytes).load();
            return;
        }
        long address = Pointer.nativeValue(Native.getDirectBufferPointer(mapping)) + from;
        long intoPage = address % PAGE_BYTES;
        posix_madvise(address - intoPage, bytes + intoPage, POSIX_MADV_WILLNEED); // A failure only costs time.
    }

    private static native int getpagesize();

    private static native int posix_madvise(long address, long bytes, int advice);
}
