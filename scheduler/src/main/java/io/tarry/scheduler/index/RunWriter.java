package io.tarry.scheduler.index;

import io.tarry.store.codec.Checksum;
import io.tarry.store.codec.Encoder;
import io.tarry.store.env.Disk;
import io.tarry.store.env.DiskFile;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;

/** Writes a {@link RunFile} from timers that come in order. */
final class RunWriter implements Closeable {
    private final Path folder;
    private final long id;
    private final DiskFile file;
    private final Encoder block = new Encoder(RunFile.BLOCK_BYTES);
    private long count;
    private long writtenBytes;

    RunWriter(Disk disk, Path folder, long id) throws IOException {
        this.folder = folder;
        this.id = id;
        this.file = disk.open(RunFile.pathOf(folder, id));
    }

    void add(Timer timer) throws IOException {
        timer.write(block);
        if (++count % RunFile.BLOCK_TIMERS == 0) {
            writeBlock();
        }
    }

    RunFile finish() throws IOException {
        if (block.size() > 0) {
            writeBlock();
        }
        return new RunFile(folder, id, count);
    }

    private void writeBlock() throws IOException {
        file.write(Checksum.seal(block), writtenBytes);
        writtenBytes += block.size();
        block.truncate(0);
    }

    @Override
    public void close() throws IOException {
        file.close();
    }
}
