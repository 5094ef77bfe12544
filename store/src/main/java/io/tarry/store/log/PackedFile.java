package io.tarry.store.log;

import io.tarry.store.codec.Checksum;
import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;
import io.tarry.store.env.Disk;
import io.tarry.store.file.DamagedFileException;
import io.tarry.store.file.MappedFile;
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
 * An immutable file of the entries that cleaning kept. It finds each by the position that it was written at, so whatever
 * points into the log stays valid. Thread-safe.
 *
 * <pre>
 * file     | window ... | footer | footerBytes |
 * window   | entry ..., grouped by partition | slot ..., in order of position |
 * entry    | checksum | header | body |
 * slot     | position | entryAt | checksum |
 * footer   | hasKeyedPart | samples | { firstPosition | slotsAt | slotCount } ... | checksum |
 * </pre>
 *
 * The header is an {@link EntryHeader}. Windows bound the memory that grouping takes. Each slot has a checksum so that
 * damage cannot pass for an entry that was dropped.
 */
public final class PackedFile {
    static final int ENTRY_HEADER_AT = Integer.BYTES;
    static final int ENTRY_BODY_AT = ENTRY_HEADER_AT + EntryHeader.BYTES;
    static final int SLOT_ENTRY_AT = 8;
    static final int SLOT_CHECKSUM_AT = 12;
    static final int SLOT_BYTES = 16;

    record Window(long firstPosition, int slotsAt, int slotCount) {}

    private final MappedFile file;
    private final ByteBuffer buffer;

    private final boolean hasKeyedPart;
    private final Samples samples;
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
        samples = Samples.read(footer);
        while (footer.hasMore()) {
            var window = new Window(footer.getLong(), footer.getInt(), footer.getInt());
            windows.put(window.firstPosition(), window);
        }
    }

    static ByteBuffer footer(boolean hasKeyedPart, Samples samples, List<Window> windows) {
        var out = new Encoder();
        samples.write(out.putByte(hasKeyedPart ? 1 : 0));
        windows.forEach(window ->
                out.putLong(window.firstPosition()).putInt(window.slotsAt()).putInt(window.slotCount()));
        return out.putInt(Checksum.seal(out).limit()).toBuffer();
    }

    MappedFile file() {
        return file;
    }

    boolean hasKeyedPart() {
        return hasKeyedPart;
    }

    Samples samples() {
        return samples;
    }

    /** Whether the file has the entry, which is not read. */
    public boolean has(long position) throws DamagedFileException {
        return slotOf(position) >= 0;
    }

    /** Returns null if the file does not have the entry. */
    public @Nullable StoredEntry find(long position) throws DamagedFileException {
        int slotAt = slotOf(position);
        return slotAt < 0 ? null : entryOf(slotAt);
    }

    /** The size of an entry's body, unchecked, or -1 if the file does not have the entry. */
    public int bodyBytesOf(long position) throws DamagedFileException {
        int slotAt = slotOf(position);
        return slotAt < 0
                ? -1
                : buffer.getInt(buffer.getInt(slotAt + SLOT_ENTRY_AT) + ENTRY_HEADER_AT + EntryHeader.BODY_BYTES_AT);
    }

    /** The file from an entry's body on, unchecked. It is empty if the file lacks the entry, or the way to it is damaged. */
    ByteBuffer salvage(long position) {
        try {
            int slotAt = slotOf(position);
            int bodyAt = slotAt < 0 ? buffer.limit() : buffer.getInt(slotAt + SLOT_ENTRY_AT) + ENTRY_BODY_AT;
            return buffer.slice(bodyAt, buffer.limit() - bodyAt);
        } catch (DamagedFileException alreadyKnownToCaller) {
            return ByteBuffer.allocate(0);
        }
    }

    /** Brings an entry into memory without its neighbours, if the file has it. */
    void load(long position) throws DamagedFileException {
        int slotAt = slotOf(position);
        if (slotAt >= 0) {
            int at = buffer.getInt(slotAt + SLOT_ENTRY_AT);
            file.load(at, ENTRY_BODY_AT);
            file.load(at + ENTRY_BODY_AT, buffer.getInt(at + ENTRY_HEADER_AT + EntryHeader.BODY_BYTES_AT));
        }
    }

    Entry peek(Samples.Sample sample) throws DamagedFileException {
        int bodyAt = buffer.getInt(slotOf(sample.position()) + SLOT_ENTRY_AT) + ENTRY_BODY_AT;
        file.load(bodyAt, Stretch.PEEK_BYTES);
        return new StoredEntry(
                sample.header(),
                sample.position(),
                buffer.slice(bodyAt, sample.header().bodyBytes()));
    }

    /** A damaged slot that misleads the search is one of the two that it ends between, so only those are checked. */
    private int slotOf(long position) throws DamagedFileException {
        Map.Entry<Long, Window> floor = windows.floorEntry(position);
        if (floor == null) {
            return -1;
        }
        Window window = floor.getValue();
        int low = 0;
        int high = window.slotCount();
        while (high - low > 1) {
            int middle = (low + high) >>> 1;
            if (buffer.getLong(window.slotsAt() + middle * SLOT_BYTES) <= position) {
                low = middle;
            } else {
                high = middle;
            }
        }
        int slotAt = window.slotsAt() + low * SLOT_BYTES;
        if (positionOf(slotAt) == position) {
            return slotAt;
        }
        if (high < window.slotCount()) {
            positionOf(slotAt + SLOT_BYTES);
        }
        return -1;
    }

    private long positionOf(int slotAt) throws DamagedFileException {
        if (buffer.getInt(slotAt + SLOT_CHECKSUM_AT) != Checksum.of(buffer, slotAt, SLOT_CHECKSUM_AT)) {
            throw damageAt(slotAt);
        }
        return buffer.getLong(slotAt);
    }

    private StoredEntry entryOf(int slotAt) throws DamagedFileException {
        long position = positionOf(slotAt);
        int at = buffer.getInt(slotAt + SLOT_ENTRY_AT);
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
            private int slotAt;
            private int slotsLeft;

            @Override
            public @Nullable StoredEntry next() throws DamagedFileException {
                if (slotsLeft == 0) {
                    if (!rest.hasNext()) {
                        return null;
                    }
                    Window window = rest.next();
                    slotAt = window.slotsAt();
                    slotsLeft = window.slotCount();
                }
                slotAt += SLOT_BYTES;
                slotsLeft--;
                return entryOf(slotAt - SLOT_BYTES);
            }
        };
    }

    private DamagedFileException damageAt(int at) {
        return new DamagedFileException(file.path(), "is damaged at byte " + at);
    }
}
