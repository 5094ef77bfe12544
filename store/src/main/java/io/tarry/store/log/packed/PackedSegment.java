package io.tarry.store.log.packed;

import io.tarry.store.file.DamagedFileException;
import io.tarry.store.file.MappedFile;
import io.tarry.store.file.MappingLease;
import io.tarry.store.log.format.Entry;
import io.tarry.store.log.format.EntrySamples;
import io.tarry.store.log.format.EntryScan;
import io.tarry.store.log.format.LogSegment;
import io.tarry.store.log.format.StoredEntry;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The live entries that cleaning has kept from one or more adjacent segments. The records of compacted topics are in a
 * separate keyed file, so that compacting them again does not copy all the other entries.
 *
 * @param keyed null if there were no records of compacted topics
 */
public record PackedSegment(
        PackedName name, PackedFile plain, @Nullable PackedFile keyed) implements LogSegment {
    @Override
    public long startPosition() {
        return name.startPosition();
    }

    @Override
    public long endPosition() {
        return name.endPosition();
    }

    @Override
    public Path path() {
        return plain.file().path();
    }

    public List<PackedFile> parts() {
        return keyed == null ? List.of(plain) : List.of(plain, keyed);
    }

    @Override
    public List<MappedFile> files() {
        return parts().stream().map(PackedFile::file).toList();
    }

    public long bytes() {
        return parts().stream().mapToLong(part -> part.file().buffer().limit()).sum();
    }

    /** Keeps the segment's files mapped until the lease is closed. Returns false if one of them is already unmapped. */
    public boolean retain(MappingLease lease) {
        return lease.retain(plain.file()) && (keyed == null || lease.retain(keyed.file()));
    }

    /** Returns null if the entry was dropped. */
    public @Nullable StoredEntry find(long position) throws DamagedFileException {
        StoredEntry entry = plain.find(position);
        return entry != null || keyed == null ? entry : keyed.find(position);
    }

    public void load(long position) throws DamagedFileException {
        for (PackedFile part : parts()) {
            part.load(position);
        }
    }

    public ByteBuffer salvage(long position) {
        ByteBuffer rest = plain.salvage(position);
        return rest.hasRemaining() || keyed == null ? rest : keyed.salvage(position);
    }

    @Override
    public EntryScan scan() {
        return keyed == null ? plain.scan() : new MergedScan(plain.scan(), keyed.scan());
    }

    @Override
    public Entry peek(EntrySamples.Sample sample) throws DamagedFileException {
        return (keyed == null || plain.has(sample.position()) ? plain : keyed).peek(sample);
    }

    private static final class MergedScan implements EntryScan {
        private final EntryScan one;
        private final EntryScan other;
        private @Nullable StoredEntry nextOfOne;
        private @Nullable StoredEntry nextOfOther;

        MergedScan(EntryScan one, EntryScan other) {
            this.one = one;
            this.other = other;
        }

        @Override
        public @Nullable StoredEntry next() throws DamagedFileException {
            StoredEntry first = nextOfOne == null ? one.next() : nextOfOne;
            StoredEntry second = nextOfOther == null ? other.next() : nextOfOther;
            boolean takeFirst = second == null || (first != null && first.bodyPosition() < second.bodyPosition());
            nextOfOne = takeFirst ? null : first;
            nextOfOther = takeFirst ? second : null;
            return takeFirst ? first : second;
        }
    }
}
