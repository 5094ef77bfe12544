package io.tarry.store.env;

import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.io.SyncFailedException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.MappedByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.stream.Stream;
import org.apache.kafka.common.utils.Utils;
import org.apache.kafka.common.utils.internals.ByteBufferUnmapper;
import org.jspecify.annotations.Nullable;

/** The real file system. */
public final class LocalDisk implements Disk {
    /**
     * The JDK copies a heap buffer through a cached direct buffer of the same size. Large transfers are split into
     * steps of this size, to keep that cache small.
     */
    private static final int STEP_BYTES = 256 * 1024;

    private final boolean forcesFileAfterMapping;

    /**
     * Creates the disk for this operating system. Only on Linux does forcing a mapping also flush the drive's cache.
     * Elsewhere, as on macOS, the file has to be forced too.
     */
    public LocalDisk() {
        this(/* forcesFileAfterMapping= */ !System.getProperty("os.name").equals("Linux"));
    }

    LocalDisk(boolean forcesFileAfterMapping) {
        this.forcesFileAfterMapping = forcesFileAfterMapping;
    }

    @Override
    public DiskFile open(Path file) throws IOException {
        return new LocalFile(file, new RandomAccessFile(file.toFile(), "rw"), forcesFileAfterMapping);
    }

    @Override
    public boolean exists(Path path) {
        return Files.exists(path);
    }

    @Override
    public List<Path> list(Path folder) throws IOException {
        try (Stream<Path> files = Files.list(folder)) {
            return files.sorted().toList();
        }
    }

    @Override
    public void createFolder(Path folder) throws IOException {
        Path parent = folder.toAbsolutePath().getParent();
        if (parent != null && !Files.isDirectory(folder)) {
            createFolder(parent);
            Files.createDirectories(folder);
            syncFolder(parent);
        }
    }

    @Override
    public void rename(Path from, Path to) throws IOException {
        Files.move(from, to, StandardCopyOption.ATOMIC_MOVE);
    }

    @Override
    public void delete(Path file) throws IOException {
        Files.deleteIfExists(file);
    }

    @Override
    public void syncFolder(Path folder) throws SyncFailedException {
        try {
            Utils.flushDir(folder.toAbsolutePath());
        } catch (IOException e) {
            throw syncFailed(folder, e);
        }
    }

    @Override
    public void expectWrites(Path file, long position, long bytes) {
        BlockAllocation.request(file, position, bytes);
    }

    @Override
    public long usableBytes(Path folder) {
        return folder.toFile().getUsableSpace();
    }

    @Override
    public long totalBytes(Path folder) {
        return folder.toFile().getTotalSpace();
    }

    @Override
    public @Nullable Closeable tryLock(Path file) throws IOException {
        // POSIX drops a process's lock when the process closes any descriptor of the file, so a failed attempt by a
        // second broker in this JVM would release the first broker's lock. Brokers therefore first lock a second file.
        // Losing the POSIX lock on that one is harmless, because the JVM's own lock table still refuses the second
        // broker.
        FileChannel inProcess = lock(file.resolveSibling(file.getFileName() + ".jvm"));
        if (inProcess == null) {
            return null;
        }
        FileChannel acrossProcesses = null;
        try {
            acrossProcesses = lock(file);
        } finally {
            if (acrossProcesses == null) {
                inProcess.close();
            }
        }
        FileChannel processLock = acrossProcesses;
        return processLock == null ? null : () -> Utils.closeAll(processLock, inProcess);
    }

    private static @Nullable FileChannel lock(Path file) throws IOException {
        FileChannel channel = FileChannel.open(file, StandardOpenOption.CREATE, StandardOpenOption.WRITE);
        boolean locked = false;
        try {
            locked = channel.tryLock() != null;
        } catch (OverlappingFileLockException lockedInThisJvm) {
            return null;
        } finally {
            if (!locked) {
                channel.close();
            }
        }
        return locked ? channel : null;
    }

    private static SyncFailedException syncFailed(Path path, Exception cause) {
        var failure = new SyncFailedException("Could not flush " + path + " to disk: " + cause.getMessage());
        failure.initCause(cause);
        return failure;
    }

    private record LocalFile(Path path, RandomAccessFile file, boolean forcesFileAfterMapping) implements DiskFile {
        @Override
        public long size() throws IOException {
            return file.length();
        }

        @Override
        public void resize(long bytes) throws IOException {
            file.setLength(bytes);
        }

        @Override
        public void read(ByteBuffer target, long position) throws IOException {
            for (long at = position; target.hasRemaining(); ) {
                int bytes = file.getChannel().read(nextStep(target), at);
                if (bytes < 0) {
                    throw new EOFException(path + " ends at byte " + at);
                }
                target.position(target.position() + bytes);
                at += bytes;
            }
        }

        @Override
        public void write(ByteBuffer source, long position) throws IOException {
            for (long at = position; source.hasRemaining(); ) {
                int bytes = file.getChannel().write(nextStep(source), at);
                source.position(source.position() + bytes);
                at += bytes;
            }
        }

        private static ByteBuffer nextStep(ByteBuffer buffer) {
            return buffer.slice(
                    buffer.position(),
                    buffer.isDirect() ? buffer.remaining() : Math.min(buffer.remaining(), STEP_BYTES));
        }

        @Override
        public void sync() throws SyncFailedException {
            try {
                file.getChannel().force(false);
            } catch (IOException e) {
                throw syncFailed(path, e);
            }
        }

        @Override
        public FileMapping map(int bytes) throws IOException {
            return new LocalMapping(
                    path, file.getChannel().map(FileChannel.MapMode.READ_WRITE, 0, bytes), forcesFileAfterMapping);
        }

        @Override
        public void close() throws IOException {
            file.close();
        }
    }

    private record LocalMapping(Path path, MappedByteBuffer buffer, boolean forcesFile) implements FileMapping {
        @Override
        public void load(int from, int bytes) {
            buffer.slice(from, bytes).load();
        }

        @Override
        public void beginLoading(int from, int bytes) {
            PageAdvice.willNeed(buffer, from, bytes);
        }

        @Override
        public boolean isInMemory(int at) {
            return buffer.slice(at, 1).isLoaded();
        }

        @Override
        public void sync(int from, int bytes) throws SyncFailedException {
            try {
                buffer.force(from, bytes);
                if (forcesFile) {
                    try (FileChannel file = FileChannel.open(path, StandardOpenOption.WRITE)) {
                        file.force(/* metaData= */ false);
                    }
                }
            } catch (IOException | UncheckedIOException e) {
                throw syncFailed(path, e);
            }
        }

        @Override
        public void unmap() {
            try {
                ByteBufferUnmapper.unmap(path.toString(), buffer);
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }
}
