package io.tarry.store.file;

import static java.util.Objects.requireNonNull;

import io.tarry.store.env.Disk;
import io.tarry.store.env.DiskFile;
import java.io.IOException;
import java.io.SyncFailedException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.function.LongUnaryOperator;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A sequence of equally sized mapped files in one folder, each named by its first position in 20 digits. New files are
 * added at the end, and any file but the last can be dropped.
 *
 * <p>Writing to a mapped hole on a full disk raises SIGBUS. So only the range below {@link #allocatedEnd} may be
 * written. {@link #allocateTo} gives that range disk blocks by ordinary writes, which fail with an exception instead.
 * Any thread may call any method.
 */
public final class MappedFileQueue implements AutoCloseable {
    public static final int PAGE_BYTES = 4096;

    private static final Pattern NAME = Pattern.compile("0[0-9]{19}");
    private static final int FILL_BYTES = 64 * 1024;

    /** The consecutive files from position {@code start}, with null for each dropped file. Immutable once published. */
    private static final class Table {
        final long start;
        final @Nullable MappedFile[] files;

        Table(long start, @Nullable MappedFile[] files) {
            this.start = start;
            this.files = files;
        }
    }

    private final Disk disk;
    private final Path folder;
    private final int fileBytes;
    private final boolean writtenInPlace;
    private final ByteBuffer zeros = ByteBuffer.allocateDirect(FILL_BYTES);
    private volatile Table table = new Table(0, new MappedFile[0]);
    private volatile long allocatedEnd;

    /**
     * Creates the queue without opening any file.
     *
     * @param writtenInPlace whether the files are written through their mappings. If not, they need no disk blocks in
     *     advance, and {@link #allocateTo} only creates them.
     */
    public MappedFileQueue(Disk disk, Path folder, int fileBytes, boolean writtenInPlace) {
        this.writtenInPlace = writtenInPlace;
        this.disk = disk;
        this.folder = folder;
        this.fileBytes = fileBytes;
    }

    /**
     * Maps the folder's files. Call {@link #truncate} before writing.
     *
     * @param skipDropped maps a position to the first position at or after it that has not been dropped on purpose
     * @throws DamagedFileException if there is a gap between the files, or they end before {@code requiredEnd}
     */
    public synchronized void load(long requiredEnd, LongUnaryOperator skipDropped) throws IOException {
        List<Path> paths = filesOnDisk().stream()
                .filter(path -> skipDropped.applyAsLong(positionOf(path)) == positionOf(path))
                .toList();
        long start = skipDropped.applyAsLong(0);
        table = new Table(start, new MappedFile[0]);
        for (Path path : paths) {
            if (positionOf(path) != start) {
                throw new DamagedFileException(pathOf(start), "is missing");
            }
            try (DiskFile file = disk.open(path)) {
                // The last file may be short, after a crash while it was being created or truncated.
                boolean last = path.equals(paths.get(paths.size() - 1));
                long leastBytes = last ? Math.min(requiredEnd - start, fileBytes) : fileBytes;
                if (file.size() < leastBytes || file.size() > fileBytes) {
                    throw new DamagedFileException(
                            path, "has %d bytes instead of %d".formatted(file.size(), fileBytes));
                }
                add(path, file);
            }
            start = skipDropped.applyAsLong(end());
        }
        if (end() < requiredEnd) {
            throw new DamagedFileException(pathOf(start), "is missing");
        }
    }

    public int fileBytes() {
        return fileBytes;
    }

    /** The position at which the last file ends. */
    public long end() {
        Table now = table;
        return now.start + (long) now.files.length * fileBytes;
    }

    public long allocatedEnd() {
        return allocatedEnd;
    }

    /**
     * Returns the file that contains a position. The caller must know that the file exists and is not being dropped.
     */
    public MappedFile fileAt(long position) {
        return requireNonNull(find(position), "No file holds the position");
    }

    public @Nullable MappedFile find(long position) {
        Table now = table;
        long index = Math.floorDiv(position - now.start, fileBytes);
        return index >= 0 && index < now.files.length ? now.files[(int) index] : null;
    }

    /** The files, in order. */
    public List<MappedFile> all() {
        return Arrays.stream(table.files).filter(Objects::nonNull).toList();
    }

    /**
     * Makes everything below the position writable. It also touches the new pages, so that the calling thread takes
     * their page faults instead of the writer.
     */
    public synchronized void allocateTo(long position) throws IOException {
        long target = (position + PAGE_BYTES - 1) / PAGE_BYTES * PAGE_BYTES;
        while (allocatedEnd < target) {
            if (allocatedEnd == end()) {
                create(pathOf(end()));
            }
            MappedFile mapped = fileAt(allocatedEnd);
            if (!writtenInPlace) {
                allocatedEnd = Math.min(target, mapped.endPosition());
                continue;
            }
            try (DiskFile file = disk.open(mapped.path())) {
                while (allocatedEnd < Math.min(target, mapped.endPosition())) {
                    allocatedEnd += fill(file, mapped, Math.min(target, mapped.endPosition()));
                }
            }
        }
    }

    private int fill(DiskFile file, MappedFile mapped, long limit) throws IOException {
        int at = mapped.indexOf(allocatedEnd);
        int bytes = (int) Math.min(FILL_BYTES - at % FILL_BYTES, limit - allocatedEnd);
        file.write(zeros.clear().limit(bytes), at);
        for (int page = at; page < at + bytes; page += PAGE_BYTES) {
            mapped.buffer().put(page, (byte) 0);
        }
        return bytes;
    }

    /**
     * Marks the rest of the file after this position as allocated, without giving it disk blocks, so it must never be
     * written. Returns the position rounded up to a file boundary.
     */
    public synchronized long skipRestOfFile(long position) {
        long fileEnd = (position + fileBytes - 1) / fileBytes * fileBytes;
        allocatedEnd = Math.max(allocatedEnd, fileEnd);
        return fileEnd;
    }

    /** Passes {@link Disk#expectWrites} on for everything from a position up to {@link #allocatedEnd}. */
    public synchronized void expectWritesFrom(long fromPosition) {
        for (long position = fromPosition; position < allocatedEnd && !writtenInPlace; ) {
            MappedFile file = fileAt(position);
            long end = Math.min(allocatedEnd, file.endPosition());
            disk.expectWrites(file.path(), file.indexOf(position), end - position);
            position = end;
        }
    }

    /** Makes a range durable. */
    public void sync(long fromPosition, long endPosition) throws SyncFailedException {
        for (long position = fromPosition; position < endPosition; ) {
            MappedFile file = fileAt(position);
            long end = Math.min(endPosition, file.endPosition());
            file.sync(position, end);
            position = end;
        }
    }

    /**
     * Rewrites a range with its own content, so that the next sync writes it to disk. After a failed sync, Linux marks
     * the unwritten pages as clean but keeps serving them, even to a new process. Trailing zeros are not rewritten,
     * because they may be a hole.
     */
    public synchronized void markDirty(long fromPosition, long endPosition) throws IOException {
        ByteBuffer copy = ByteBuffer.allocate((int) Math.min(FILL_BYTES, endPosition - fromPosition));
        for (long position = fromPosition; position < endPosition; ) {
            MappedFile mapped = fileAt(position);
            try (DiskFile file = disk.open(mapped.path())) {
                for (long end = Math.min(endPosition, mapped.endPosition()); position < end; position += copy.limit()) {
                    file.read(
                            copy.clear().limit((int) Math.min(copy.capacity(), end - position)),
                            mapped.indexOf(position));
                    file.write(withoutTrailingZeros(copy.flip()), mapped.indexOf(position));
                }
            }
        }
    }

    private ByteBuffer withoutTrailingZeros(ByteBuffer bytes) {
        int end = bytes.equals(zeros.clear().limit(bytes.limit())) ? 0 : bytes.limit();
        while (end > 0 && bytes.get(end - 1) == 0) {
            end--;
        }
        return bytes.slice(0, end);
    }

    /** Deletes the files that start in a range. Each file stays mapped for as long as it has readers. */
    public void drop(long fromPosition, long endPosition) throws IOException {
        List<MappedFile> dropped = forget(fromPosition, endPosition);
        dropped.forEach(MappedFile::release);
        for (MappedFile file : dropped) {
            disk.delete(file.path());
        }
    }

    private synchronized List<MappedFile> forget(long fromPosition, long endPosition) {
        List<MappedFile> dropped = all().stream()
                .filter(file -> file.startPosition() >= fromPosition && file.startPosition() < endPosition)
                .toList();
        @Nullable MappedFile[] files = table.files.clone();
        dropped.forEach(file -> files[indexOf(file.startPosition())] = null);
        int first = 0;
        while (first < files.length && files[first] == null) {
            first++;
        }
        table = new Table(table.start + (long) first * fileBytes, Arrays.copyOfRange(files, first, files.length));
        return dropped;
    }

    /**
     * Durably discards everything from the position on, so that it reads as zeros. It also deletes the files that
     * {@link #load} skipped. No thread may be reading meanwhile.
     */
    public synchronized void truncate(long position) throws IOException {
        int keep = indexOf(position + fileBytes - 1);
        @Nullable MappedFile[] before = table.files;
        table = new Table(table.start, Arrays.copyOf(before, keep));
        Arrays.stream(before, keep, before.length).filter(Objects::nonNull).forEach(MappedFile::release);
        // Delete the last file first, so that a crash leaves no gap.
        List<Path> paths = filesOnDisk();
        for (int i = paths.size() - 1; i >= 0; i--) {
            if (find(positionOf(paths.get(i))) == null) {
                disk.delete(paths.get(i));
                disk.syncFolder(folder);
            }
        }
        if (position < end()) {
            MappedFile last = fileAt(position);
            try (DiskFile file = disk.open(last.path())) {
                file.resize(last.indexOf(position));
                file.resize(fileBytes);
                file.sync();
            }
        }
        allocatedEnd = position;
    }

    @Override
    public synchronized void close() {
        List<MappedFile> before = all();
        table = new Table(0, new MappedFile[0]);
        before.forEach(MappedFile::release);
    }

    private void create(Path path) throws IOException {
        try (DiskFile file = disk.open(path)) {
            file.resize(fileBytes);
            file.sync();
            disk.syncFolder(folder);
            add(path, file);
        }
    }

    private void add(Path path, DiskFile file) throws IOException {
        int index = indexOf(positionOf(path));
        @Nullable MappedFile[] grown = Arrays.copyOf(table.files, index + 1);
        grown[index] = new MappedFile(path, positionOf(path), file.map(fileBytes));
        table = new Table(table.start, grown);
    }

    private int indexOf(long position) {
        return Math.toIntExact((position - table.start) / fileBytes);
    }

    private List<Path> filesOnDisk() throws IOException {
        disk.createFolder(folder);
        // Make a killed process's deletions durable. Otherwise a deleted file could reappear after a power cut,
        // following a file that has since been truncated.
        disk.syncFolder(folder);
        return disk.list(folder).stream()
                .filter(path -> NAME.matcher(String.valueOf(path.getFileName())).matches())
                .toList();
    }

    private static long positionOf(Path path) {
        return Long.parseLong(String.valueOf(path.getFileName()));
    }

    private Path pathOf(long startPosition) {
        return folder.resolve(String.format(Locale.ROOT, "%020d", startPosition));
    }
}
