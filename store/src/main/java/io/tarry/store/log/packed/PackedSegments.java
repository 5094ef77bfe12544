package io.tarry.store.log.packed;

import io.tarry.store.env.Disk;
import io.tarry.store.file.MappedFileQueue;
import io.tarry.store.log.format.Entry;
import io.tarry.store.log.format.LogSegment;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import org.apache.kafka.common.utils.Utils;
import org.jspecify.annotations.Nullable;

/** The packed segments of the log. One thread at a time changes them, and any thread may read them. */
public final class PackedSegments implements AutoCloseable {
    private static final String PLAIN = "plain";
    private static final String KEYED = "keyed";

    private final Disk disk;
    private final Path folder;
    private final MappedFileQueue segments;
    private volatile NavigableMap<Long, PackedSegment> byStart = new TreeMap<>();
    private final AtomicLong rewrites = new AtomicLong();
    private long nextGeneration;

    public PackedSegments(Disk disk, Path folder, MappedFileQueue segments) {
        this.disk = disk;
        this.folder = folder;
        this.segments = segments;
    }

    public void load() throws IOException {
        disk.createFolder(folder);
        List<PackedName> newestFirst = disk.list(folder).stream()
                .flatMap(file -> PackedName.ofPlainFile(file).stream())
                .sorted(Comparator.comparingLong(PackedName::generation).reversed())
                .toList();
        for (PackedName name : newestFirst) {
            nextGeneration = Math.max(nextGeneration, name.generation() + 1);
            Map.Entry<Long, PackedSegment> below = byStart.lowerEntry(name.endPosition());
            if (below == null || below.getValue().endPosition() <= name.startPosition()) {
                PackedFile plain = PackedFile.open(disk, name.file(folder, PLAIN));
                // Register the plain file first, so that close releases it if opening the keyed file fails.
                byStart.put(name.startPosition(), new PackedSegment(name, plain, null));
                if (plain.hasKeyedPart()) {
                    PackedFile keyed = PackedFile.open(disk, name.file(folder, KEYED));
                    byStart.put(name.startPosition(), new PackedSegment(name, plain, keyed));
                }
            }
        }
    }

    /** Deletes the packed files that have been replaced, and the drafts that were never published. */
    public void deleteLeftovers() throws IOException {
        Set<Path> used = all().stream()
                .flatMap(logSegment -> logSegment.parts().stream())
                .map(part -> part.file().path())
                .collect(Collectors.toSet());
        List<Path> files = disk.list(folder);
        // Delete in reverse name order, and sync each time, so that a crash cannot leave a plain file without its keyed
        // file.
        for (int i = files.size() - 1; i >= 0; i--) {
            if (PackedName.isPacked(files.get(i)) && !used.contains(files.get(i))) {
                disk.delete(files.get(i));
                disk.syncFolder(folder);
            }
        }
    }

    /** Returns the packed segment that covers a position, or null if that part of the log has not been rewritten. */
    public @Nullable PackedSegment at(long position) {
        Map.Entry<Long, PackedSegment> floor = byStart.floorEntry(position);
        return floor != null && position < floor.getValue().endPosition() ? floor.getValue() : null;
    }

    public Collection<PackedSegment> all() {
        return byStart.values();
    }

    /** How many rewrites have been published since the store was opened. */
    public long rewrites() {
        return rewrites.get();
    }

    /** The end position of the last packed segment, or 0 if there is none. */
    public long endPosition() {
        NavigableMap<Long, PackedSegment> now = byStart;
        return now.isEmpty() ? 0 : now.lastEntry().getValue().endPosition();
    }

    /** Starts a packed segment that will replace these adjacent segments. */
    public Draft draft(List<LogSegment> inputs) {
        long endPosition = inputs.get(inputs.size() - 1).endPosition();
        return new Draft(new PackedName(inputs.get(0).startPosition(), endPosition, nextGeneration++), inputs, null);
    }

    /** Starts a new keyed file for a packed segment, which keeps its plain file. */
    public Draft draftKeyedPart(PackedSegment input) {
        return new Draft(input.name(), List.of(input), input.plain());
    }

    @Override
    public void close() {
        Collection<PackedSegment> before = all();
        byStart = new TreeMap<>();
        before.forEach(
                logSegment -> logSegment.parts().forEach(part -> part.file().release()));
    }

    /**
     * A packed segment that is being written. Publishing is atomic: after a crash, the log has either all the inputs or
     * the complete new segment.
     */
    public final class Draft implements Closeable {
        private final PackedName name;
        private final List<LogSegment> inputs;
        private final @Nullable PackedFile keptPlain;
        private final Map<String, PackedWriter> writers = new HashMap<>();

        private Draft(PackedName name, List<LogSegment> inputs, @Nullable PackedFile keptPlain) {
            this.name = name;
            this.inputs = inputs;
            this.keptPlain = keptPlain;
        }

        public void add(Entry entry, ByteBuffer body, boolean keyed) throws IOException {
            writer(keyed || keptPlain != null ? KEYED : PLAIN).add(entry, body);
        }

        /** See {@link PackedWriter#endWindow}. */
        public void endWindow() throws IOException {
            for (PackedWriter writer : writers.values()) {
                writer.endWindow();
            }
        }

        private PackedWriter writer(String ending) throws IOException {
            PackedWriter writer = writers.get(ending);
            if (writer == null) {
                writer = new PackedWriter(disk, name.file(folder, ending), name.file(folder, ending + ".new"));
                writers.put(ending, writer);
            }
            return writer;
        }

        /**
         * Makes the new files part of the log, in place of the inputs. The input files are deleted by this method or by
         * {@link #close}, and stay mapped for as long as they have readers.
         */
        public void publish() throws IOException {
            PackedFile keyed = keptPlain != null || writers.containsKey(KEYED)
                    ? writer(KEYED).publish(/* hasKeyedPart= */ false)
                    : null;
            PackedSegment output;
            try {
                output = new PackedSegment(
                        name, keptPlain == null ? writer(PLAIN).publish(keyed != null) : keptPlain, keyed);
            } catch (IOException e) {
                if (keyed != null) {
                    keyed.file().release();
                }
                throw e;
            }
            var changed = new TreeMap<>(byStart);
            changed.subMap(name.startPosition(), name.endPosition()).clear();
            changed.put(name.startPosition(), output);
            byStart = changed;
            rewrites.incrementAndGet();
            for (LogSegment input : inputs) {
                if (input instanceof PackedSegment packed) {
                    packed.parts().stream()
                            .filter(part -> !part.equals(keptPlain))
                            .forEach(part -> part.file().release());
                }
            }
            segments.drop(name.startPosition(), name.endPosition());
        }

        @Override
        public void close() throws IOException {
            Utils.closeAll(writers.values().toArray(Closeable[]::new));
            deleteLeftovers();
        }
    }
}
