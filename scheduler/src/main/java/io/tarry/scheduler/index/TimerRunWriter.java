package io.tarry.scheduler.index;

import io.tarry.store.codec.Checksum;
import io.tarry.store.codec.Encoder;
import io.tarry.store.env.Disk;
import io.tarry.store.env.DiskFile;
import io.tarry.store.file.NoRoomException;
import io.tarry.store.sorted.RunFile;
import java.io.Closeable;
import java.io.IOException;

/** Writes a {@link TimerRun} from timers that come in order. */
final class TimerRunWriter implements Closeable {

    /** Blocks are gathered because one large write costs the kernel far less than many small ones. */
    private static final int BLOCKS_PER_WRITE = 16;

    private final RunFile target;
    private final DiskFile file;
    private final Encoder blocks = new Encoder(TimerRun.BLOCK_BYTES);
    private int blockAt;
    private long count;
    private long writtenBytes;

    TimerRunWriter(Disk disk, RunFile target) throws IOException {
        this.target = target;
        try {
            this.file = disk.open(target.path());
        } catch (IOException e) {
            throw new NoRoomException(e);
        }
    }

    /**
     * Adds a timer. If this throws, the timer has not been added, and this method or {@link #finish} can be called
     * again.
     */
    void add(Timer timer) throws IOException {
        if (blocks.size() == BLOCKS_PER_WRITE * TimerRun.BLOCK_BYTES) {
            write();
        }
        timer.write(blocks);
        if (++count % TimerRun.BLOCK_TIMERS == 0) {
            sealBlock();
        }
    }

    TimerRun finish() throws IOException {
        if (blocks.size() > blockAt) {
            sealBlock();
        }
        write();
        return new TimerRun(target, count);
    }

    private void sealBlock() {
        blockAt = blocks.putInt(Checksum.of(blocks.backing(), blockAt, blocks.size() - blockAt))
                .size();
    }

    private void write() throws IOException {
        try {
            file.write(blocks.toBuffer(), writtenBytes);
        } catch (IOException e) {
            throw new NoRoomException(e);
        }
        writtenBytes += blocks.size();
        blocks.truncate(0);
        blockAt = 0;
    }

    @Override
    public void close() throws IOException {
        file.close();
    }
}
