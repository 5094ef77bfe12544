package io.tarry.scheduler.index;

import io.tarry.store.codec.Checksum;
import io.tarry.store.codec.Encoder;
import io.tarry.store.env.Disk;
import io.tarry.store.env.DiskFile;
import io.tarry.store.file.NoRoomException;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;

/** Writes a {@link RunFile} from timers that come in order. */
final class RunWriter implements Closeable {

    /** The kernel takes a large write at a fraction of the cost of its pieces. */
    private static final int BLOCKS_PER_WRITE = 16;

    private final Path folder;
    private final long id;
    private final DiskFile file;
    private final Encoder blocks = new Encoder(RunFile.BLOCK_BYTES);
    private int blockAt;
    private long count;
    private long writtenBytes;

    RunWriter(Disk disk, Path folder, long id) throws IOException {
        this.folder = folder;
        this.id = id;
        try {
            this.file = disk.open(RunFile.pathOf(folder, id));
        } catch (IOException e) {
            throw new NoRoomException(e);
        }
    }

    /** After a failure, the timer has not been added, and this or {@link #finish} can be tried again. */
    void add(Timer timer) throws IOException {
        if (blocks.size() == BLOCKS_PER_WRITE * RunFile.BLOCK_BYTES) {
            write();
        }
        timer.write(blocks);
        if (++count % RunFile.BLOCK_TIMERS == 0) {
            sealBlock();
        }
    }

    RunFile finish() throws IOException {
        if (blocks.size() > blockAt) {
            sealBlock();
        }
        write();
        return new RunFile(folder, id, count);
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
