package io.tarry.store.log.format;

import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Some entries of a file, spread evenly over its bytes. The share of them that is dead estimates the file's, whatever
 * they died of, so nothing has to keep accounts of garbage. One thread adds; any thread may read.
 */
public final class EntrySamples {
    /** At this many, every other sample goes and the stride doubles. */
    private static final int MAX_SAMPLES = 128;

    private static final int FIRST_STRIDE_BYTES = 32;

    /** One entry. A large one is sampled several times. */
    public record Sample(long position, EntryHeader header) {}

    /** Samples that each stand for so many bytes. */
    public record Grid(List<Sample> samples, long strideBytes) {
        public long bytes() {
            return samples.size() * strideBytes;
        }
    }

    private final AtomicLong queuedEntries = new AtomicLong();
    private volatile Grid grid = new Grid(List.of(), FIRST_STRIDE_BYTES);
    private long seenBytes;

    /** Notes the file's next entry, which takes {@code fileBytes} of it and has a body of {@code bodyBytes}. */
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
