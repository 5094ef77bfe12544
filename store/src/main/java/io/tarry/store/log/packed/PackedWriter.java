package io.tarry.store.log.packed;

import static java.util.Objects.requireNonNull;

import io.tarry.store.codec.Checksum;
import io.tarry.store.codec.Encoder;
import io.tarry.store.env.Disk;
import io.tarry.store.env.DiskFile;
import io.tarry.store.log.format.Entry;
import io.tarry.store.log.format.EntryHeader;
import io.tarry.store.log.format.EntrySamples;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/**
 * Writes a {@link PackedFile} under a temporary name. Closing the writer deletes the file, unless it has been
 * published.
 */
public final class PackedWriter implements Closeable {
    private static final int BUFFER_BYTES = 256 * 1024;

    private record Locator(long position, int entryAt) {}

    private final Disk disk;
    private final Path path;
    private final Path draft;
    private final DiskFile file;
    private final Encoder pending = new Encoder();
    private final EntrySamples samples = new EntrySamples();
    private final List<PackedFile.Window> windows = new ArrayList<>();
    private final List<Locator> locators = new ArrayList<>();
    private long writtenBytes;

    PackedWriter(Disk disk, Path path, Path draft) throws IOException {
        this.disk = disk;
        this.path = path;
        this.draft = draft;
        disk.delete(draft);
        this.file = disk.open(draft);
    }

    /** Adds an entry with this body. Within a window, entries may be added in any order. */
    public void add(Entry entry, ByteBuffer body) throws IOException {
        int bodyBytes = body.remaining();
        locators.add(new Locator(entry.bodyPosition(), size()));
        samples.add(entry, bodyBytes, PackedFile.ENTRY_BODY_AT + bodyBytes + PackedFile.LOCATOR_BYTES);
        int at = pending.size();
        EntryHeader.of(entry, bodyBytes).write(pending.putInt(0)).putRaw(body, body.position(), bodyBytes);
        pending.backing()
                .putInt(
                        at,
                        Checksum.of(pending.backing(), at + PackedFile.ENTRY_HEADER_AT, EntryHeader.BYTES + bodyBytes));
        writeIfFull();
    }

    /** Ends a window. All later entries must have higher positions. */
    public void endWindow() throws IOException {
        if (locators.isEmpty()) {
            return;
        }
        locators.sort(Comparator.comparingLong(Locator::position));
        windows.add(new PackedFile.Window(locators.get(0).position(), size(), locators.size()));
        for (Locator locator : locators) {
            int at = pending.size();
            pending.putLong(locator.position()).putInt(locator.entryAt());
            pending.putInt(Checksum.of(pending.backing(), at, PackedFile.LOCATOR_CHECKSUM_AT));
            writeIfFull();
        }
        locators.clear();
    }

    /** Writes the footer, syncs the file, and durably renames it to its final name. */
    PackedFile publish(boolean hasKeyedPart) throws IOException {
        ByteBuffer footer = PackedFile.footer(hasKeyedPart, samples, windows);
        pending.putRaw(footer, 0, footer.limit());
        write();
        file.sync();
        disk.rename(draft, path);
        disk.syncFolder(requireNonNull(path.getParent()));
        return PackedFile.open(disk, path);
    }

    private void writeIfFull() throws IOException {
        if (pending.size() >= BUFFER_BYTES) {
            write();
        }
    }

    private void write() throws IOException {
        int endAt = size();
        file.write(pending.toBuffer(), writtenBytes);
        writtenBytes = endAt;
        pending.truncate(0);
    }

    private int size() throws IOException {
        long bytes = writtenBytes + pending.size();
        if (bytes > Integer.MAX_VALUE) {
            throw new IOException(draft + " would be too large to map");
        }
        return (int) bytes;
    }

    @Override
    public void close() throws IOException {
        file.close();
        disk.delete(draft);
    }
}
