package io.tarry.scheduler.index;

import io.tarry.store.codec.Checksum;
import io.tarry.store.codec.Encoder;
import io.tarry.store.env.Disk;
import io.tarry.store.env.DiskFile;
import io.tarry.store.file.NoRoomException;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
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

    /** After a failure, the timer has not been added, and this or {@link #finish} can be tried again. */
    void add(Timer timer) throws IOException {
        if (block.size() == RunFile.BLOCK_TIMERS * Timer.BYTES) {
            writeBlock();
        }
        timer.write(block);
        count++;
    }

    RunFile finish() throws IOException {
        if (block.size() > 0) {
            writeBlock();
        }
        return new RunFile(folder, id, count);
    }

    private void writeBlock() throws IOException {
        int timerBytes = block.size();
        ByteBuffer sealed = Checksum.seal(block);
        block.truncate(timerBytes);
        try {
            file.write(sealed, writtenBytes);
        } catch (IOException e) {
            throw new NoRoomException(e);
        }
        writtenBytes += sealed.limit();
        block.truncate(0);
    }

    @Override
    public void close() throws IOException {
        file.close();
    }
}
