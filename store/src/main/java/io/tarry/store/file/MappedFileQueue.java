package io.tarry.store.file;

import io.tarry.store.env.Disk;
import io.tarry.store.env.DiskFile;
import java.io.IOException;
import java.io.SyncFailedException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;

/**
 * Files of one size in one folder, each named by its first position in 20 digits.
 *
 * <p>Writing to a mapped hole on a full disk is a SIGBUS. So only the range below {@link #allocatedEnd} may be written,
 * and {@link #allocateTo} backs that range with disk blocks by ordinary writes, which fail with an exception. Any thread
 * may call any method.
 */
public final class MappedFileQueue implements AutoCloseable {
    public static final int PAGE_BYTES = 4096;

    private static final Pattern NAME = Pattern.compile("0[0-9]{19}");
    private static final int FILL_BYTES = 64 * 1024;

    private final Disk disk;
    private final Path folder;
    private final int fileBytes;
    private final ByteBuffer zeros = ByteBuffer.allocateDirect(FILL_BYTES);
    private volatile MappedFile[] files = new MappedFile[0];
    private volatile long allocatedEnd;

    public MappedFileQueue(Disk disk, Path folder, int fileBytes) {
        this.disk = disk;
        this.folder = folder;
        this.fileBytes = fileBytes;
    }

    /**
     * Maps the folder's files. Call {@link #truncate} before writing.
     *
     * @throws DamagedFileException if a file is missing, or anything below {@code requiredEnd} is
     */
    public synchronized void load(long requiredEnd) throws IOException {
        List<Path> paths = filesOnDisk();
        for (Path path : paths) {
            long start = end();
            if (!path.equals(pathOf(start))) {
                throw new DamagedFileException(pathOf(start), "is missing");
            }
            try (DiskFile file = disk.open(path)) {
                // A crash while the last file was being created or cut leaves that one short.
                long leastBytes =
                        files.length == paths.size() - 1 ? Math.min(requiredEnd - start, fileBytes) : fileBytes;
                if (file.size() < leastBytes || file.size() > fileBytes) {
                    throw new DamagedFileException(
                            path, "has %d bytes instead of %d".formatted(file.size(), fileBytes));
                }
                add(path, file);
            }
        }
        if (end() < requiredEnd) {
            throw new DamagedFileException(pathOf(end()), "is missing");
        }
    }

    public int fileBytes() {
        return fileBytes;
    }

    /** The end of the last file. */
    public long end() {
        return (long) files.length * fileBytes;
    }

    public long allocatedEnd() {
        return allocatedEnd;
    }

    /** The file that holds a position below {@link #end}. */
    public MappedFile fileAt(long position) {
        return files[(int) (position / fileBytes)];
    }

    /** Makes everything below the position writable, and takes its page faults on the calling thread. */
    public synchronized void allocateTo(long position) throws IOException {
        long target = (position + PAGE_BYTES - 1) / PAGE_BYTES * PAGE_BYTES;
        while (allocatedEnd < target) {
            if (allocatedEnd == end()) {
                create(pathOf(end()));
            }
            MappedFile mapped = fileAt(allocatedEnd);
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
     * Writes a range over itself, so that the next sync saves it. After a failed sync Linux goes on serving the pages that
     * it could not write, even to a new process, but counts them as clean.
     */
    public synchronized void markDirty(long fromPosition, long endPosition) throws IOException {
        ByteBuffer copy = ByteBuffer.allocate((int) Math.min(FILL_BYTES, endPosition - fromPosition));
        for (long position = fromPosition; position < endPosition; ) {
            MappedFile mapped = fileAt(position);
            try (DiskFile file = disk.open(mapped.path())) {
                for (long end = Math.min(endPosition, mapped.endPosition()); position < end; position += copy.limit()) {
                    copy.clear().limit((int) Math.min(copy.capacity(), end - position));
                    file.write(
                            copy.put(0, mapped.buffer(), mapped.indexOf(position), copy.limit()),
                            mapped.indexOf(position));
                }
            }
        }
    }

    /** Durably drops everything from the position on, so that it reads as zeros. Nobody may be reading. */
    public synchronized void truncate(long position) throws IOException {
        int keep = (int) ((position + fileBytes - 1) / fileBytes);
        MappedFile[] before = files;
        files = Arrays.copyOf(before, keep);
        Arrays.stream(before, keep, before.length).forEach(MappedFile::release);
        // Last file first, so that a crash leaves no gap.
        List<Path> paths = filesOnDisk();
        for (int i = paths.size() - 1; i >= keep; i--) {
            disk.delete(paths.get(i));
            disk.syncFolder(folder);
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
        MappedFile[] before = files;
        files = new MappedFile[0];
        Arrays.stream(before).forEach(MappedFile::release);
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
        MappedFile[] grown = Arrays.copyOf(files, files.length + 1);
        grown[files.length] = new MappedFile(path, end(), file.map(fileBytes));
        files = grown;
    }

    private List<Path> filesOnDisk() throws IOException {
        disk.createFolder(folder);
        return disk.list(folder).stream()
                .filter(path -> NAME.matcher(String.valueOf(path.getFileName())).matches())
                .toList();
    }

    private Path pathOf(long startPosition) {
        return folder.resolve(String.format(Locale.ROOT, "%020d", startPosition));
    }
}
