package io.tarry.store.log;

import io.tarry.store.LogIndex;
import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;

/**
 * The {@link Samples} of every file of the log. A packed file carries its own; a segment's are taken as its entries
 * commit, and kept in the checkpoint. Any thread may read them.
 */
public final class Census implements LogIndex {
    private final CommitLog log;
    private final Map<Long, Samples> bySegmentStart = new ConcurrentHashMap<>();
    private Samples current = new Samples();
    private long currentEnd;

    public Census(CommitLog log) {
        this.log = log;
    }

    public List<Samples> of(Stretch stretch) {
        return stretch instanceof PackedStretch packed
                ? packed.parts().stream().map(PackedFile::samples).toList()
                : Stream.ofNullable(bySegmentStart.get(stretch.startPosition())).toList();
    }

    /** About how much disk the log takes. */
    public long logBytes() {
        return sum(samples -> samples.grid().bytes());
    }

    /** How many of the log's entries have a slot in a ConsumeQueue. */
    public long queuedEntries() {
        return sum(Samples::queuedEntries);
    }

    private long sum(ToLongFunction<Samples> figure) {
        return log.stretches().stream()
                .flatMap(stretch -> of(stretch).stream())
                .mapToLong(figure)
                .sum();
    }

    @Override
    public String name() {
        return "census";
    }

    @Override
    public void add(Entry entry) {
        long position = entry.bodyPosition();
        if (position >= currentEnd) {
            int segmentBytes = log.segments().fileBytes();
            long start = position - position % segmentBytes;
            current = bySegmentStart.computeIfAbsent(start, key -> new Samples());
            currentEnd = start + segmentBytes;
        }
        int frameShareBytes = entry.ordinal() == 0 ? Frame.HEADER_BYTES : 0;
        current.add(entry, entry.bodyBytes(), Frame.entryBytes(entry.bodyBytes()) + frameShareBytes);
    }

    @Override
    public CompletableFuture<Image> capture() {
        bySegmentStart.keySet().removeIf(start -> log.segments().find(start) == null);
        var manifest = new Encoder();
        bySegmentStart.forEach((start, samples) -> samples.write(manifest.putLong(start)));
        return CompletableFuture.completedFuture(manifest::toBuffer);
    }

    @Override
    public void load(Decoder manifest) {
        while (manifest.hasMore()) {
            bySegmentStart.put(manifest.getLong(), Samples.read(manifest));
        }
    }

    @Override
    public void clear() {
        bySegmentStart.clear();
        currentEnd = 0;
    }
}
