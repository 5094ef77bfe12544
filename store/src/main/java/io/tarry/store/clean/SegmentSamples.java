package io.tarry.store.clean;

import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;
import io.tarry.store.dispatch.LogIndex;
import io.tarry.store.log.CommitLog;
import io.tarry.store.log.format.Entry;
import io.tarry.store.log.format.EntrySamples;
import io.tarry.store.log.format.Frame;
import io.tarry.store.log.format.LogSegment;
import io.tarry.store.log.packed.PackedFile;
import io.tarry.store.log.packed.PackedSegment;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;

/**
 * The {@link EntrySamples} of every file of the log. A packed file stores its samples in its footer. For an ordinary
 * segment, this index takes samples as entries commit, and saves them in the checkpoint. Any thread may read the
 * samples.
 */
public final class SegmentSamples implements LogIndex {
    private final CommitLog log;
    private final Map<Long, EntrySamples> bySegmentStart = new ConcurrentHashMap<>();
    private EntrySamples current = new EntrySamples();
    private long currentEnd;

    public SegmentSamples(CommitLog log) {
        this.log = log;
    }

    public List<EntrySamples> of(LogSegment logSegment) {
        return logSegment instanceof PackedSegment packed
                ? packed.parts().stream().map(PackedFile::samples).toList()
                : Stream.ofNullable(bySegmentStart.get(logSegment.startPosition()))
                        .toList();
    }

    /** The approximate size of the log on disk. */
    public long logBytes() {
        return sum(samples -> samples.grid().bytes());
    }

    /** How many of the log's entries have a slot in a ConsumeQueue. */
    public long queuedEntries() {
        return sum(EntrySamples::queuedEntries);
    }

    private long sum(ToLongFunction<EntrySamples> figure) {
        return log.allSegments().stream()
                .flatMap(logSegment -> of(logSegment).stream())
                .mapToLong(figure)
                .sum();
    }

    @Override
    public String name() {
        return "census"; // Released checkpoints have this name, so it cannot change.
    }

    @Override
    public void add(Entry entry) {
        long position = entry.bodyPosition();
        if (position >= currentEnd) {
            int segmentBytes = log.files().fileBytes();
            long start = position - position % segmentBytes;
            current = bySegmentStart.computeIfAbsent(start, key -> new EntrySamples());
            currentEnd = start + segmentBytes;
        }
        int frameShareBytes = entry.ordinal() == 0 ? Frame.HEADER_BYTES : 0;
        current.add(entry, entry.bodyBytes(), Frame.entryBytes(entry.bodyBytes()) + frameShareBytes);
    }

    @Override
    public CompletableFuture<Capture> capture() {
        bySegmentStart.keySet().removeIf(start -> log.files().find(start) == null);
        var manifest = new Encoder();
        bySegmentStart.forEach((start, samples) -> samples.write(manifest.putLong(start)));
        return CompletableFuture.completedFuture(manifest::toBuffer);
    }

    @Override
    public void load(Decoder manifest) {
        while (manifest.hasMore()) {
            bySegmentStart.put(manifest.getLong(), EntrySamples.read(manifest));
        }
    }

    @Override
    public void clear() {
        bySegmentStart.clear();
        currentEnd = 0;
    }
}
