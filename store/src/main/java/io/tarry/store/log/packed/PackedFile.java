package io.tarry.store.log.packed;

import io.tarry.store.codec.Checksum;
import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;
import io.tarry.store.env.Disk;
import io.tarry.store.file.DamagedFileException;
import io.tarry.store.file.MappedFile;
import io.tarry.store.log.format.Entry;
import io.tarry.store.log.format.EntryHeader;
import io.tarry.store.log.format.EntrySamples;
import io.tarry.store.log.format.EntryScan;
import io.tarry.store.log.format.LogSegment;
import io.tarry.store.log.format.StoredEntry;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * An immutable file of the entries that cleaning kept. Each entry is looked up by its original log position, so the
 * queues and indexes that point into the log stay valid. Thread-safe.
 *
 * <pre>
 * file     | window ... | footer | footerBytes |
 * window   | entry ..., grouped by partition | locator ..., in order of position |
 * entry    | checksum | header | body |
 * locator  | position | entryAt | checksum |
 * footer   | hasKeyedPart | samples | { firstPosition | locatorsAt | locatorCount } ... | checksum |
 * </pre>
 *
 * The header is an {@link EntryHeader}. Entries are grouped one window at a time, which bounds the memory that
 * grouping takes. Each locator has a checksum, so that a damaged locator is not mistaken for a dropped entry.
 */
public final class PackedFile {
    static final int ENTRY_HEADER_AT = Integer.BYTES;
    static final int ENTRY_BODY_AT = ENTRY_HEADER_AT + EntryHeader.BYTES;
    static final int LOCATOR_ENTRY_AT = 8;
    static final int LOCATOR_CHECKSUM_AT = 12;
    public static final int LOCATOR_BYTES = 16;

    public record Window(long firstPosition, int locatorsAt, int locatorCount) {}

    private final MappedFile file;
    private final ByteBuffer buffer;

    private final boolean hasKeyedPart;
    private final EntrySamples samples;
    private final NavigableMap<Long, Window> windows = new TreeMap<>();

    static PackedFile open(Disk disk, Path path) throws IOException {
        MappedFile file = MappedFile.open(disk, path);
        ByteBuffer buffer = file.buffer();
        int lengthAt = buffer.limit() - Integer.BYTES;
        int footerBytes = lengthAt < 0 ? -1 : buffer.getInt(lengthAt);
        ByteBuffer footer = footerBytes < 0 || footerBytes > lengthAt
                ? null
                : Checksum.unseal(buffer.slice(lengthAt - footerBytes, footerBytes));
        if (footer == null) {
            file.release();
            throw new DamagedFileException(path, "is damaged in its footer");
        }
        return new PackedFile(file, new Decoder(footer));
    }

    private PackedFile(MappedFile file, Decoder footer) {
        this.file = file;
        buffer = file.buffer();

        hasKeyedPart = footer.getByte() != 0;
        samples = EntrySamples.read(footer);
        while (footer.hasMore()) {
            var window = new Window(footer.getLong(), footer.getInt(), footer.getInt());
            windows.put(window.firstPosition(), window);
        }
    }

    public static ByteBuffer footer(boolean hasKeyedPart, EntrySamples samples, List<Window> windows) {
        var out = new Encoder();
        samples.write(out.putByte(hasKeyedPart ? 1 : 0));
        windows.forEach(window ->
                out.putLong(window.firstPosition()).putInt(window.locatorsAt()).putInt(window.locatorCount()));
        return out.putInt(Checksum.seal(out).limit()).toBuffer();
    }

    MappedFile file() {
        return file;
    }

    boolean hasKeyedPart() {
        return hasKeyedPart;
    }

    public EntrySamples samples() {
        return samples;
    }

    /** Whether the file contains the entry. This reads only the locators, not the entry. */
    public boolean has(long position) throws DamagedFileException {
        return locatorOf(position) >= 0;
    }

    /** Returns null if the file does not have the entry. */
    public @Nullable StoredEntry find(long position) throws DamagedFileException {
        int locatorAt = locatorOf(position);
        return locatorAt < 0 ? null : entryOf(locatorAt);
    }

    /** Returns the size of an entry's body without verifying it, or -1 if the file does not contain the entry. */
    public int bodyBytesOf(long position) throws DamagedFileException {
        int locatorAt = locatorOf(position);
        return locatorAt < 0
                ? -1
                : buffer.getInt(
                        buffer.getInt(locatorAt + LOCATOR_ENTRY_AT) + ENTRY_HEADER_AT + EntryHeader.BODY_BYTES_AT);
    }

    /**
     * Returns the unverified bytes from the start of an entry's body to the end of the file. The result is empty if the
     * file does not contain the entry, or its locator is damaged.
     */
    ByteBuffer salvage(long position) {
        try {
            int locatorAt = locatorOf(position);
            int bodyAt = locatorAt < 0 ? buffer.limit() : buffer.getInt(locatorAt + LOCATOR_ENTRY_AT) + ENTRY_BODY_AT;
            return buffer.slice(bodyAt, buffer.limit() - bodyAt);
        } catch (DamagedFileException alreadyKnownToCaller) {
            return ByteBuffer.allocate(0);
        }
    }

    /** Reads an entry into memory without the kernel's read-ahead, if the file contains the entry. */
    void load(long position) throws DamagedFileException {
        int locatorAt = locatorOf(position);
        if (locatorAt >= 0) {
            int at = buffer.getInt(locatorAt + LOCATOR_ENTRY_AT);
            file.load(at, ENTRY_BODY_AT);
            file.load(at + ENTRY_BODY_AT, buffer.getInt(at + ENTRY_HEADER_AT + EntryHeader.BODY_BYTES_AT));
        }
    }

    Entry peek(EntrySamples.Sample sample) throws DamagedFileException {
        int bodyAt = buffer.getInt(locatorOf(sample.position()) + LOCATOR_ENTRY_AT) + ENTRY_BODY_AT;
        file.load(bodyAt, LogSegment.PEEK_BYTES);
        return new StoredEntry(
                sample.header(),
                sample.position(),
                buffer.slice(bodyAt, sample.header().bodyBytes()));
    }

    /**
     * Returns where the position's locator is in the file, or -1 if there is none. If a damaged locator misleads the
     * binary search, it is one of the two that the search ends between, so only those two are verified.
     */
    private int locatorOf(long position) throws DamagedFileException {
        Map.Entry<Long, Window> floor = windows.floorEntry(position);
        if (floor == null) {
            return -1;
        }
        Window window = floor.getValue();
        int low = 0;
        int high = window.locatorCount();
        while (high - low > 1) {
            int middle = (low + high) >>> 1;
            if (buffer.getLong(window.locatorsAt() + middle * LOCATOR_BYTES) <= position) {
                low = middle;
            } else {
                high = middle;
            }
        }
        int locatorAt = window.locatorsAt() + low * LOCATOR_BYTES;
        if (positionOf(locatorAt) == position) {
            return locatorAt;
        }
        if (high < window.locatorCount()) {
            positionOf(locatorAt + LOCATOR_BYTES);
        }
        return -1;
    }

    private long positionOf(int locatorAt) throws DamagedFileException {
        if (buffer.getInt(locatorAt + LOCATOR_CHECKSUM_AT) != Checksum.of(buffer, locatorAt, LOCATOR_CHECKSUM_AT)) {
            throw damageAt(locatorAt);
        }
        return buffer.getLong(locatorAt);
    }

    private StoredEntry entryOf(int locatorAt) throws DamagedFileException {
        long position = positionOf(locatorAt);
        int at = buffer.getInt(locatorAt + LOCATOR_ENTRY_AT);
        int bodyBytes = buffer.getInt(at + ENTRY_HEADER_AT + EntryHeader.BODY_BYTES_AT);
        if (bodyBytes < 0
                || bodyBytes > buffer.limit() - at - ENTRY_BODY_AT
                || buffer.getInt(at) != Checksum.of(buffer, at + ENTRY_HEADER_AT, EntryHeader.BYTES + bodyBytes)) {
            throw damageAt(at);
        }
        var header = EntryHeader.read(new Decoder(buffer.slice(at + ENTRY_HEADER_AT, EntryHeader.BYTES)));
        return new StoredEntry(header, position, buffer.slice(at + ENTRY_BODY_AT, bodyBytes));
    }

    public EntryScan scan() {
        Iterator<Window> rest = windows.values().iterator();
        return new EntryScan() {
            private int locatorAt;
            private int locatorsLeft;

            @Override
            public @Nullable StoredEntry next() throws DamagedFileException {
                if (locatorsLeft == 0) {
                    if (!rest.hasNext()) {
                        return null;
                    }
                    Window window = rest.next();
                    locatorAt = window.locatorsAt();
                    locatorsLeft = window.locatorCount();
                }
                locatorAt += LOCATOR_BYTES;
                locatorsLeft--;
                return entryOf(locatorAt - LOCATOR_BYTES);
            }
        };
    }

    private DamagedFileException damageAt(int at) {
        return new DamagedFileException(file.path(), "is damaged at byte " + at);
    }
}
