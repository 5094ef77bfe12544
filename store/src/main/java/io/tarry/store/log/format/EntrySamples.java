package io.tarry.store.log.format;

import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;

/**
 * A sample of a file's entries, spread evenly over the file's bytes. The dead share of the samples estimates the dead
 * share of the file, whatever made the entries dead, so no other code has to track garbage. One thread adds entries,
 * and any thread may read.
 */
public final class EntrySamples {
    /** When there are this many samples, every second one is dropped and the stride doubles. */
    private static final int MAX_SAMPLES = 128;

    private static final int FIRST_STRIDE_BYTES = 32;

    /** One sampled entry. An entry that is larger than the stride may appear several times. */
    public record Sample(long position, EntryHeader header) {}

    /** The samples, each of which represents {@code strideBytes} bytes of the file. */
    public record Grid(List<Sample> samples, long strideBytes) {
        public long bytes() {
            return samples.size() * strideBytes;
        }
    }

    private final AtomicLong queuedEntries = new AtomicLong();
    private volatile Grid grid = new Grid(List.of(), FIRST_STRIDE_BYTES);
    private long seenBytes;

    /** Counts the file's next entry, which takes {@code fileBytes} of the file and has a body of {@code bodyBytes}. */
    public void add(Entry entry, int bodyBytes, int fileBytes) {
        if (entry.kind().isQueued()) {
            queuedEntries.setRelease(queuedEntries.getPlain() + 1);
        }
        seenBytes += fileBytes;
        if (seenBytes > grid.bytes()) {
            take(new Sample(entry.bodyPosition(), EntryHeader.of(entry, bodyBytes)));
        }
    }

    private void take(Sample sample) {
        List<Sample> samples = new ArrayList<>(grid.samples());
        long strideBytes = grid.strideBytes();
        while (seenBytes > samples.size() * strideBytes) {
            samples.add(sample);
            if (samples.size() == MAX_SAMPLES) {
                for (int i = 0; i < MAX_SAMPLES / 2; i++) {
                    samples.set(i, samples.get(2 * i));
                }
                samples.subList(MAX_SAMPLES / 2, MAX_SAMPLES).clear();
                strideBytes *= 2;
            }
        }
        grid = new Grid(samples, strideBytes);
    }

    public Grid grid() {
        return grid;
    }

    /** Exactly how many of the file's entries have a slot in a ConsumeQueue. */
    public long queuedEntries() {
        return queuedEntries.get();
    }

    public void write(Encoder out) {
        out.putLong(queuedEntries.get())
                .putLong(seenBytes)
                .putLong(grid.strideBytes())
                .putInt(grid.samples().size());
        grid.samples().forEach(sample -> sample.header().write(out.putLong(sample.position())));
    }

    public static EntrySamples read(Decoder in) {
        var read = new EntrySamples();
        read.queuedEntries.set(in.getLong());
        read.seenBytes = in.getLong();
        long strideBytes = in.getLong();
        var samples = new ArrayList<Sample>();
        for (int left = in.getInt(); left > 0; left--) {
            samples.add(new Sample(in.getLong(), EntryHeader.read(in)));
        }
        read.grid = new Grid(samples, strideBytes);
        return read;
    }
}
