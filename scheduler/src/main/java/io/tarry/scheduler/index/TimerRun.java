package io.tarry.scheduler.index;

import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;
import io.tarry.store.env.Disk;
import io.tarry.store.file.DamagedFileException;
import io.tarry.store.file.MappedFile;
import io.tarry.store.sorted.RunFile;
import io.tarry.store.sorted.RunSet;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/**
 * A mapped file of timers, sorted by topic, then by due time, then by arrival. The timers of one topic form a {@link RunSlice}. The manifest
 * lists the slices, so a timer is stored with a checksum in place of its topic.
 *
 * <pre>
 * 0       8         16         24      28         32
 * | dueMs | arrival | position | bytes | checksum |
 * </pre>
 */
final class TimerRun {
    /** The most timers that one mapping can hold. */
    static final int MAX_TIMERS = Integer.MAX_VALUE / Timer.BYTES;

    private static final int ARRIVAL_AT = 8;
    private static final int POSITION_AT = 16;
    private static final int BYTES_AT = 24;
    private static final int CHECKSUM_AT = 28;
    private static final long ODD_MULTIPLIER = 0x9e3779b97f4a7c15L;

    /** Where the timers of a topic that have not been taken lie in a run. */
    record Range(int topic, int from, int end) {}

    private final RunFile file;
    private final MappedFile mapped;
    private final int count;
    private final List<RunSlice> slices = new ArrayList<>();
    private int remaining;

    /** Opens a run. The ranges must not be empty, and must be in order of topic. */
    TimerRun(Disk disk, RunFile file, int count, List<Range> ranges) throws IOException {
        this.file = file;
        this.count = count;
        this.mapped = MappedFile.open(disk, file.path());
        try {
            if (mapped.buffer().limit() != bytes()) {
                throw new DamagedFileException(
                        file.path(),
                        "has %d bytes instead of %d".formatted(mapped.buffer().limit(), bytes()));
            }
            for (Range range : ranges) {
                slices.add(new RunSlice(this, range));
                remaining += range.end() - range.from();
            }
        } catch (DamagedFileException e) {
            mapped.release();
            throw e;
        }
    }

    static void write(Timer timer, Encoder out) {
        out.putLong(timer.dueMs())
                .putLong(timer.arrival())
                .putLong(timer.position())
                .putInt(timer.bytes())
                .putInt(checksumOf(timer));
    }

    /** A multiplicative hash is used, because setting up a CRC for 28 bytes would cost more than the rest of a merge. */
    private static int checksumOf(Timer timer) {
        long hash = (timer.dueMs() + 1) * ODD_MULTIPLIER;
        hash = (Long.rotateLeft(hash, 29) + timer.arrival()) * ODD_MULTIPLIER;
        hash = (Long.rotateLeft(hash, 29) + timer.position()) * ODD_MULTIPLIER;
        hash = (Long.rotateLeft(hash, 29) + ((long) timer.topic() << Integer.SIZE) + timer.bytes()) * ODD_MULTIPLIER;
        return Long.hashCode(hash);
    }

    /** Reads and verifies the timer at an index, which must lie in the topic's slice. */
    Timer at(int index, int topic) throws DamagedFileException {
        ByteBuffer timers = mapped.buffer();
        int at = index * Timer.BYTES;
        var timer = new Timer(
                timers.getLong(at),
                timers.getLong(at + ARRIVAL_AT),
                timers.getLong(at + POSITION_AT),
                timers.getInt(at + BYTES_AT),
                topic);
        if (timers.getInt(at + CHECKSUM_AT) != checksumOf(timer)) {
            throw new DamagedFileException(
                    file.path(),
                    "is damaged at byte " + at
                            + " (it is a cache: deleting it while the broker is stopped has it rebuilt)");
        }
        return timer;
    }

    RunFile file() {
        return file;
    }

    int count() {
        return count;
    }

    long bytes() {
        return (long) count * Timer.BYTES;
    }

    /** The slices in order of topic, including those from which every timer has been taken. */
    List<RunSlice> slices() {
        return slices;
    }

    /** How many timers have not been taken. */
    int remaining() {
        return remaining;
    }

    void noteTaken(int timers) {
        remaining -= timers;
    }

    void unmap() {
        mapped.release();
    }

    /** Returns how runs are saved in a manifest: each with its number of timers, and the range of each slice that has timers left. */
    static RunSet.Format<TimerRun> format(Disk disk) {
        return new RunSet.Format<>() {
            @Override
            public RunFile fileOf(TimerRun run) {
                return run.file;
            }

            @Override
            public void save(TimerRun run, Encoder manifest) {
                List<RunSlice> left =
                        run.slices.stream().filter(RunSlice::hasHead).toList();
                manifest.putInt(run.count).putInt(left.size());
                left.forEach(slice ->
                        manifest.putInt(slice.topic()).putInt(slice.headIndex()).putInt(slice.end()));
            }

            @Override
            public TimerRun open(RunFile file, Decoder manifest) throws IOException {
                int count = manifest.getInt();
                List<Range> ranges = Stream.generate(
                                () -> new Range(manifest.getInt(), manifest.getInt(), manifest.getInt()))
                        .limit(manifest.getInt())
                        .toList();
                return new TimerRun(disk, file, count, ranges);
            }
        };
    }
}
