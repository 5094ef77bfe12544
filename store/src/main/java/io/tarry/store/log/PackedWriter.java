package io.tarry.store.log;

import static java.util.Objects.requireNonNull;

import io.tarry.store.codec.Checksum;
import io.tarry.store.codec.Encoder;
import io.tarry.store.env.Disk;
import io.tarry.store.env.DiskFile;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/** Writes the draft of a {@link PackedFile}. Closing it deletes the draft, unless that has been published. */
public final class PackedWriter implements Closeable {
    private static final int BUFFER_BYTES = 256 * 1024;

    private record Slot(long position, int entryAt) {}

    private final Disk disk;
    private final Path path;
    private final Path draft;
    private final DiskFile file;
    private final Encoder pending = new Encoder();
    private final Samples samples = new Samples();
    private final List<PackedFile.Window> windows = new ArrayList<>();
    private final List<Slot> slots = new ArrayList<>();
    private long writtenBytes;

    PackedWriter(Disk disk, Path path, Path draft) throws IOException {
        this.disk = disk;
        this.path = path;
        this.draft = draft;
        disk.delete(draft);
        this.file = disk.open(draft);
    }

    /** Adds an entry with this body. Within a window they may come in any order. */
    public void add(Entry entry, ByteBuffer body) throws IOException {
        int bodyBytes = body.remaining();
        slots.add(new Slot(entry.bodyPosition(), size()));
        samples.add(entry, bodyBytes, PackedFile.ENTRY_BODY_AT + bodyBytes + PackedFile.SLOT_BYTES);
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
        if (slots.isEmpty()) {
            return;
        }
        slots.sort(Comparator.comparingLong(Slot::position));
        windows.add(new PackedFile.Window(slots.get(0).position(), size(), slots.size()));
        for (Slot slot : slots) {
            int at = pending.size();
            pending.putLong(slot.position()).putInt(slot.entryAt());
            pending.putInt(Checksum.of(pending.backing(), at, PackedFile.SLOT_CHECKSUM_AT));
            writeIfFull();
        }
        slots.clear();
    }

    /** Completes the file, and gives it its name, durably. */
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
