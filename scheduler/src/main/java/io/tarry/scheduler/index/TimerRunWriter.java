package io.tarry.scheduler.index;

import io.tarry.store.codec.Encoder;
import io.tarry.store.env.Disk;
import io.tarry.store.env.DiskFile;
import io.tarry.store.file.NoRoomException;
import io.tarry.store.sorted.RunFile;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Writes a {@link TimerRun} from timers that come in its order. */
final class TimerRunWriter implements Closeable {
    /** Timers are gathered because one large write costs the kernel far less than many small ones. */
    private static final int BYTES_PER_WRITE = 256 * 1024;

    private final Disk disk;
    private final RunFile target;
    private final DiskFile file;
    private final Encoder unwritten = new Encoder(BYTES_PER_WRITE / 16);
    private final List<TimerRun.Range> finishedRanges = new ArrayList<>();
    private int topic;
    private int topicFrom;
    private int count;
    private long writtenBytes;

    TimerRunWriter(Disk disk, RunFile target) throws IOException {
        this.disk = disk;
        this.target = target;
        try {
            this.file = disk.open(target.path());
        } catch (IOException e) {
            throw new NoRoomException(e);
        }
    }

    RunFile target() {
        return target;
    }

    /** Adds a timer. If this throws, the timer has not been added, and this method or {@link #finish} can be called again. */
    void add(Timer timer) throws IOException {
        if (unwritten.size() == BYTES_PER_WRITE) {
            write();
        }
        if (timer.topic() != topic) {
            endRange();
            topic = timer.topic();
        }
        TimerRun.write(timer, unwritten);
        count++;
    }

    /** Writes the rest, and opens the run. Returns null if it has no timers. */
    @Nullable
    TimerRun finish() throws IOException {
        write();
        endRange();
        return count == 0 ? null : new TimerRun(disk, target, count, finishedRanges);
    }

    private void endRange() {
        if (count > topicFrom) {
            finishedRanges.add(new TimerRun.Range(topic, topicFrom, count));
        }
        topicFrom = count;
    }

    private void write() throws IOException {
        try {
            file.write(unwritten.toBuffer(), writtenBytes);
        } catch (IOException e) {
            throw new NoRoomException(e);
        }
        writtenBytes += unwritten.size();
        unwritten.truncate(0);
    }

    @Override
    public void close() throws IOException {
        file.close();
    }
}
