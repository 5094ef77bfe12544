package io.tarry.scheduler.index;

import io.tarry.store.codec.Checksum;
import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;
import io.tarry.store.env.Disk;
import io.tarry.store.env.DiskFile;
import io.tarry.store.file.DamagedFileException;
import io.tarry.store.sorted.RunFile;
import io.tarry.store.sorted.RunSet;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Comparator;

/** Reads a {@link TimerRun} in order, starting at any timer, with one block in memory. */
final class TimerRunReader implements Closeable {
    static final Comparator<TimerRunReader> BY_HEAD = (one, other) -> one.head.compareTo(other.head);

    private final TimerRun run;
    private final DiskFile file;
    private final ByteBuffer buffer = ByteBuffer.allocate(TimerRun.BLOCK_BYTES);
    private Decoder block;
    private Timer head;
    private long headIndex;

    /** Opens a run at the timer with the given index, which must exist. */
    TimerRunReader(Disk disk, TimerRun run, long headIndex) throws IOException {
        if (!disk.exists(run.path())) {
            throw new DamagedFileException(run.path(), "is missing");
        }
        this.run = run;
        this.file = disk.open(run.path());
        this.headIndex = headIndex;
        try {
            if (file.size() != run.bytes()) {
                throw new DamagedFileException(
                        run.path(), "has %d bytes instead of %d".formatted(file.size(), run.bytes()));
            }
            block = readFrom(run, file, buffer, headIndex);
            head = Timer.read(block);
        } catch (IOException e) {
            file.close();
            throw e;
        }
    }

    TimerRun run() {
        return run;
    }

    /** The first timer that has not been taken. */
    Timer head() {
        return head;
    }

    /** How many timers have been taken. */
    long headIndex() {
        return headIndex;
    }

    /** False once all timers are taken. */
    boolean hasHead() {
        return headIndex < run.count();
    }

    /** Skips all timers that sort before a point, by binary search. */
    void skipTo(Timer point) throws IOException {
        long low = headIndex;
        long high = run.count();
        while (high - low > TimerRun.BLOCK_TIMERS && head.compareTo(point) < 0) {
            long middle = (low + high) >>> 1;
            if (at(middle).compareTo(point) < 0) {
                low = middle;
            } else {
                high = middle;
            }
        }
        headIndex = low;
        block = readFrom(run, file, buffer, low);
        head = Timer.read(block);
        while (hasHead() && head.compareTo(point) < 0) {
            advance();
        }
    }

    /** Returns the timer at any index with one small read. Its block's checksum is not verified. */
    Timer at(long index) throws IOException {
        ByteBuffer bytes = ByteBuffer.allocate(Timer.BYTES);
        file.read(
                bytes,
                index / TimerRun.BLOCK_TIMERS * TimerRun.BLOCK_BYTES + index % TimerRun.BLOCK_TIMERS * Timer.BYTES);
        return Timer.read(new Decoder(bytes.flip()));
    }

    /**
     * Moves to the next timer, and returns whether there is one. On a failure the reader closes its own file, because
     * the caller has already removed it from its queue and would not close it.
     */
    boolean advance() throws IOException {
        if (++headIndex == run.count()) {
            return false;
        }
        if (!block.hasMore()) {
            try {
                block = readFrom(run, file, buffer, headIndex);
            } catch (IOException e) {
                file.close();
                throw e;
            }
        }
        head = Timer.read(block);
        return true;
    }

    /** Reads and verifies the block that holds a timer, and returns that block from the timer on. */
    private static Decoder readFrom(TimerRun run, DiskFile file, ByteBuffer buffer, long timerIndex)
            throws IOException {
        long position = timerIndex / TimerRun.BLOCK_TIMERS * TimerRun.BLOCK_BYTES;
        file.read(buffer.clear().limit((int) Math.min(TimerRun.BLOCK_BYTES, run.bytes() - position)), position);
        ByteBuffer timers = Checksum.unseal(buffer.flip());
        if (timers == null) {
            throw new DamagedFileException(
                    run.path(),
                    "is damaged at byte " + position
                            + " (it is a cache: deleting it while the broker is stopped has it rebuilt)");
        }
        return new Decoder(timers.position((int) (timerIndex % TimerRun.BLOCK_TIMERS) * Timer.BYTES));
    }

    @Override
    public void close() throws IOException {
        file.close();
    }

    /**
     * Returns how runs are saved in a manifest: each with its number of timers, and how many of them have been taken.
     */
    static RunSet.Format<TimerRunReader> format(Disk disk) {
        return new RunSet.Format<>() {
            @Override
            public RunFile fileOf(TimerRunReader reader) {
                return reader.run.file();
            }

            @Override
            public void save(TimerRunReader reader, Encoder manifest) {
                manifest.putLong(reader.run.count()).putLong(reader.headIndex);
            }

            @Override
            public TimerRunReader open(RunFile file, Decoder manifest) throws IOException {
                return new TimerRunReader(disk, new TimerRun(file, manifest.getLong()), manifest.getLong());
            }
        };
    }
}
