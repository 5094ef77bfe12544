package io.tarry.store.testing;

import io.tarry.store.env.Disk;
import io.tarry.store.env.DiskFile;
import io.tarry.store.env.FileMapping;
import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.io.SyncFailedException;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import java.util.random.RandomGenerator;
import java.util.stream.Stream;

/**
 * An in-memory file system that guarantees no more than {@link Disk} promises. It fails the test if production code
 * writes through a mapping to a hole, or uses a mapping after unmapping it. Files are entirely on the heap, so keep
 * them small.
 */
public final class SimulatedDisk implements Disk {
    private static final long NEVER = Long.MAX_VALUE;

    private final RandomGenerator random;
    private final Namespace names = new Namespace();
    private final Set<Path> folders = new HashSet<>();
    private final List<Inode> inodes = new ArrayList<>();
    private final Set<Path> locks = new HashSet<>();

    private long capacityBytes = 1L << 40;
    private Predicate<Path> ignoredSyncs = path -> false;
    private Predicate<Path> failingSync = path -> false;
    private long operations;
    private long crashingOperation = NEVER;
    private long syncs;
    private boolean down;
    /**
     * The number of the current simulated process. Files and mappings of a killed process are recognised by it, and
     * have no effect.
     */
    private int process;

    private Predicate<Path> unwritable = path -> false;

    public SimulatedDisk(RandomGenerator random) {
        this.random = random;
    }

    // Fault injection.

    /**
     * Lets this many more changes succeed. The next one throws a {@link Crash}, and so does every later use of the
     * disk.
     */
    public void crashAfter(long changes) {
        crashingOperation = operations + changes;
    }

    public void cancelCrash() {
        crashingOperation = NEVER;
    }

    /** Fails the next sync of a matching file or folder, and only that one. */
    public void failNextSync(Predicate<Path> of) {
        failingSync = of;
    }

    /**
     * Evicts the matching files' pages that a failed sync did not write, as memory pressure would. Reads then see the
     * old content.
     */
    public void evictPagesOfFailedSyncs(Predicate<Path> of) {
        inodes.stream().filter(file -> of.test(file.path)).forEach(Inode::evictForgottenPages);
    }

    /**
     * Makes syncs of the matching files and folders succeed without effect, to show what would be lost without them.
     */
    public void ignoreSyncs(Predicate<Path> of) {
        ignoredSyncs = of;
    }

    /** Makes the creation of the matching files fail from now on. */
    public void refuseToCreate(Predicate<Path> files) {
        unwritable = files;
    }

    /** Sets the free space, as if another program had taken or released space. */
    public void leaveFree(long bytes) {
        capacityBytes = usedBytes() + bytes;
    }

    /** Writes some dirty pages, as the kernel may at any time. */
    public void writeBackSome() {
        inodes.forEach(file -> file.writeBack(random, 0.3, /* torn= */ false));
    }

    public void flipBit(Path file, int byteAt, int bit) {
        names.files().get(file).flipBit(byteAt, bit);
    }

    /** Durably deletes a file, or a folder and everything in it, as an operator would. */
    public void wipe(Path path) {
        for (Path file : filesUnder(path)) {
            names.move(names.files().get(file), file, null);
            names.sync(file.getParent());
        }
        folders.removeIf(folder -> folder.startsWith(path));
    }

    /**
     * Kills the process. It runs {@code cleanup} while every disk operation throws, and then lets the next process use
     * the disk.
     */
    void kill(Runnable cleanup) {
        down = true;
        process++;
        try {
            cleanup.run();
        } catch (Crash ignored) {
            // The cleanup tried to use the disk, which a dead process cannot do.
        } finally {
            inodes.forEach(Inode::closeHandles);
            locks.clear();
            cancelCrash();
            down = false;
        }
    }

    /**
     * Simulates a power cut that keeps about this share of the unsynced changes. The process must have been killed
     * first.
     */
    void cutPower(double share) {
        names.cutPower(random, share);
        inodes.removeIf(file -> !names.remembers(file));
        inodes.forEach(file -> file.cutPower(random, share));
    }

    // Inspection by tests.

    public List<Path> filesUnder(Path path) {
        return names.files().keySet().stream()
                .filter(file -> file.startsWith(path))
                .toList();
    }

    public byte[] contentOf(Path path) {
        Inode file = names.files().get(path);
        var content = new byte[file.size()];
        file.read(ByteBuffer.wrap(content), 0);
        return content;
    }

    /** The disk space in use. A deleted file still takes space while it is open or mapped. */
    public long usedBytes() {
        return inodes.stream()
                .filter(file -> file.handles() > 0 || names.files().get(file.path) == file)
                .mapToLong(Inode::usedBytes)
                .sum();
    }

    public long usedBytesUnder(Path path) {
        return filesUnder(path).stream()
                .mapToLong(file -> names.files().get(file).usedBytes())
                .sum();
    }

    /** The files that are open or mapped. */
    public List<Path> filesInUse() {
        return inodes.stream()
                .filter(file -> file.handles() > 0)
                .map(file -> file.path)
                .toList();
    }

    /** How many files, ranges and folders have been synced. */
    public long syncs() {
        return syncs;
    }

    // The Disk interface, which production code calls.

    @Override
    public DiskFile open(Path path) throws IOException {
        checkAlive();
        Inode file = names.files().get(path);
        if (file == null) {
            if (unwritable.test(path)) {
                throw new IOException(path + ": Permission denied");
            }
            checkFolder(path.getParent());
            beginChange();
            file = new Inode(path);
            inodes.add(file);
            names.move(file, null, path);
        }
        return new OpenFile(file);
    }

    @Override
    public boolean exists(Path path) {
        checkAlive();
        return folders.contains(path) || names.files().containsKey(path);
    }

    @Override
    public List<Path> list(Path folder) throws IOException {
        checkFolder(folder);
        return Stream.concat(names.files().keySet().stream(), folders.stream())
                .filter(path -> folder.equals(path.getParent()))
                .sorted()
                .toList();
    }

    @Override
    public void createFolder(Path folder) {
        if (folder != null && !exists(folder)) {
            createFolder(folder.getParent());
            beginChange();
            folders.add(folder);
        }
    }

    @Override
    public void rename(Path from, Path to) throws IOException {
        checkFolder(to.getParent());
        if (folders.contains(from)) {
            renameFolder(from, to);
            return;
        }
        Inode file = names.files().get(from);
        if (file == null) {
            throw new NoSuchFileException(from.toString());
        }
        beginChange();
        names.move(file, from, to);
        file.path = to;
    }

    /** Like the creation and deletion of a folder, this is durable at once. The folder must hold only files. */
    private void renameFolder(Path from, Path to) {
        beginChange();
        for (Path path : filesUnder(from)) {
            Inode file = names.files().get(path);
            file.path = to.resolve(path.getFileName());
            names.move(file, path, file.path);
        }
        names.sync(from);
        names.sync(to);
        folders.remove(from);
        folders.add(to);
    }

    @Override
    public void delete(Path path) {
        if (exists(path)) {
            beginChange();
            if (folders.remove(path)) {
                names.sync(path);
            } else {
                names.move(names.files().get(path), path, null);
            }
        }
    }

    @Override
    public void syncFolder(Path folder) throws SyncFailedException {
        sync(folder, () -> names.sync(folder), () -> {});
        inodes.removeIf(file -> file.handles() == 0 && names.files().get(file.path) != file && !names.remembers(file));
    }

    @Override
    public long usableBytes(Path folder) {
        return Math.max(capacityBytes - usedBytes(), 0);
    }

    @Override
    public Closeable tryLock(Path file) {
        checkAlive();
        return locks.add(file) ? () -> locks.remove(file) : null;
    }

    private void sync(Path path, Runnable succeed, Runnable fail) throws SyncFailedException {
        beginChange();
        syncs++;
        if (failingSync.test(path)) {
            failingSync = any -> false;
            fail.run();
            throw new SyncFailedException("Could not flush " + path + " to disk: Input/output error");
        }
        if (!ignoredSyncs.test(path)) {
            succeed.run();
        }
    }

    private void beginChange() {
        down |= operations++ == crashingOperation;
        checkAlive();
    }

    private void checkAlive() {
        if (down) {
            throw new Crash();
        }
    }

    private void checkFolder(Path folder) throws NoSuchFileException {
        if (!exists(folder)) {
            throw new NoSuchFileException(folder.toString());
        }
    }

    private final class OpenFile implements DiskFile {
        private final Inode file;
        private final int owner = process;
        private boolean closed;

        OpenFile(Inode file) {
            this.file = file;
            file.descriptors++;
        }

        @Override
        public long size() throws IOException {
            checkOpen();
            return file.size();
        }

        @Override
        public void resize(long bytes) throws IOException {
            checkOpen();
            beginChange();
            file.resize(Math.toIntExact(bytes));
        }

        @Override
        public void read(ByteBuffer target, long position) throws IOException {
            if (position + target.remaining() > size()) {
                throw new EOFException(file.path + " ends at byte " + file.size());
            }
            file.read(target, (int) position);
        }

        /** On a full disk, writes as much as fits. */
        @Override
        public void write(ByteBuffer source, long position) throws IOException {
            checkOpen();
            beginChange();
            long freeBytes = usableBytes(file.path);
            for (int at = Math.toIntExact(position); source.hasRemaining(); ) {
                int end = Math.min(at + source.remaining(), (at / Inode.PAGE_BYTES + 1) * Inode.PAGE_BYTES);
                freeBytes -= file.bytesToBack(at, end);
                if (freeBytes < 0) {
                    throw new IOException("No space left on device");
                }
                file.write(source, at, end);
                at = end;
            }
        }

        @Override
        public void sync() throws SyncFailedException {
            SimulatedDisk.this.sync(file.path, file::sync, () -> file.failSync(random));
        }

        @Override
        public FileMapping map(int bytes) throws IOException {
            checkOpen();
            return new SimulatedMapping(file, file.map(bytes));
        }

        @Override
        public void close() {
            if (!closed && owner == process) {
                file.descriptors--;
            }
            closed = true;
        }

        private void checkOpen() throws ClosedChannelException {
            checkAlive();
            if (closed || owner != process) {
                throw new ClosedChannelException();
            }
        }
    }

    private final class SimulatedMapping implements FileMapping {
        private final Inode file;
        private final ByteBuffer buffer;
        private final int owner = process;

        SimulatedMapping(Inode file, ByteBuffer buffer) {
            this.file = file;
            this.buffer = buffer;
        }

        @Override
        public ByteBuffer buffer() {
            return buffer;
        }

        @Override
        public void sync(int from, int bytes) throws SyncFailedException {
            Objects.checkFromIndexSize(from, bytes, buffer.limit());
            SimulatedDisk.this.sync(file.path, () -> file.sync(from, from + bytes), () -> file.failSync(random));
        }

        @Override
        public void unmap() {
            if (owner == process) {
                file.unmap(buffer);
            }
        }
    }
}
