package io.tarry.server.backup;

import io.tarry.server.backup.BackupManifest.StoredFile;
import io.tarry.store.env.Disk;
import io.tarry.store.env.DiskFile;
import io.tarry.store.env.LocalDisk;
import io.tarry.store.file.DamagedFileException;
import io.tarry.store.replica.PartReader;
import java.io.Closeable;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Writes a backup into a folder, which it locks. It only appends to the stored files of the earlier backup, and deletes those that are no longer
 * needed after the new manifest is on disk. So the folder has a complete backup at every moment after the first. Owned by one thread.
 */
public final class BackupWriter implements Closeable {
    private static final Set<String> OWN_NAMES = Set.of(
            "backup.json",
            "backup.json.new",
            "progress.json",
            "progress.json.new",
            "files",
            "lock",
            "lock.jvm",
            "lost+found");

    /** Syncing a gigabyte at once would stall a broker that shares the disk. */
    private static final int SYNC_BYTES = 4 << 20;

    /** Where the content of the files comes from. {@link BackupSession} describes the methods. */
    public interface Source {
        int select(String name, int keptBytes, int tailChecksum);

        ByteBuffer read(int at);
    }

    private final Disk disk = new LocalDisk();
    private final BackupFiles folder;
    private final Closeable lock;

    /** The intact files that earlier runs have left, by their names in the data folder. */
    private final Map<String, StoredFile> kept = new LinkedHashMap<>();

    private String clusterId = "";

    public BackupWriter(Path root) throws IOException {
        folder = new BackupFiles(root.toAbsolutePath().normalize());
        if (!Files.exists(root)) {
            disk.createFolder(folder.root());
            // A backup has every record, and the users' password hashes.
            Files.setPosixFilePermissions(root, PosixFilePermissions.fromString("rwx------"));
        } else if (!Files.isDirectory(root)) {
            throw new IOException(root + " is a file. Name a new or empty folder, or that of an earlier backup.");
        }
        List<String> names = disk.list(folder.root()).stream()
                .map(path -> path.getFileName().toString())
                .toList();
        boolean isBackup = Stream.of("lock", "backup.json").anyMatch(names::contains);
        if (names.stream()
                .anyMatch(name ->
                        !name.startsWith(".") && (!OWN_NAMES.contains(name) || (name.equals("files") && !isBackup)))) {
            throw new IOException(
                    root
                            + " has files that are not part of a backup. Name a new or empty folder, or that of an earlier backup.");
        }
        Closeable taken = disk.tryLock(folder.root().resolve("lock"));
        if (taken == null) {
            throw new IOException("Another backup is writing to " + root + ". Wait for it to end.");
        }
        lock = taken;
    }

    /** Reads all that earlier runs have left, to find out what is intact. Whatever is not is reported, and will be copied again. */
    public void checkEarlierRuns(Consumer<String> onDamage) throws IOException {
        var referenced = new HashSet<Path>();
        for (Path file : List.of(folder.progress(), folder.manifest())) {
            for (StoredFile stored : filesListedIn(file, onDamage)) {
                referenced.add(folder.pathOf(stored.stored()));
                try {
                    if (!kept.containsKey(stored.name())) {
                        folder.copy(stored, OutputStream.nullOutputStream());
                        kept.put(stored.name(), stored);
                    }
                } catch (DamagedFileException e) {
                    onDamage.accept(String.valueOf(e.getMessage()));
                }
            }
        }
        disk.createFolder(folder.storedFiles());
        if (!clusterId.isEmpty()) {
            disk.keepOnly(folder.storedFiles(), referenced);
        }
    }

    private List<StoredFile> filesListedIn(Path file, Consumer<String> onDamage) throws IOException {
        try {
            Optional<BackupManifest> manifest = BackupManifest.read(file);
            manifest.ifPresent(found -> clusterId = found.clusterId());
            return manifest.map(BackupManifest::files).orElse(List.of());
        } catch (DamagedFileException e) {
            onDamage.accept(String.valueOf(e.getMessage()));
            return List.of();
        }
    }

    /** Throws if the folder has the backup of another cluster. A broker that was started on an empty disk must not replace the backup of its data. */
    public void begin(String sourceClusterId) throws IOException {
        if (!clusterId.isEmpty() && !clusterId.equals(sourceClusterId)) {
            throw new IOException(
                    "%s has a backup of the cluster %s, and this broker belongs to %s. Choose another folder."
                            .formatted(folder.root(), clusterId, sourceClusterId));
        }
        clusterId = sourceClusterId;
    }

    /** Brings one file up to date, and returns its line for the manifest. */
    public StoredFile copy(String name, int size, Source source) throws IOException {
        StoredFile earlier = kept.get(name);
        StoredFile extended = select(name, earlier, source) ? earlier : null;
        String stored = extended == null ? unusedNameFor(name) : extended.stored();
        int end = append(stored, extended == null ? 0 : extended.bytes(), source);
        if (extended != null && end == extended.bytes()) {
            return extended;
        }
        var file = new StoredFile(name, size, stored, end, folder.checksumOf(stored, 0, end));
        disk.syncFolder(folder.storedFiles());
        kept.put(name, file);
        BackupManifest.of(clusterId, 0, List.copyOf(kept.values())).write(folder.progress());
        return file;
    }

    /** Chooses the file at the source, and returns whether reading goes on from the end of its earlier copy. */
    private boolean select(String name, @Nullable StoredFile earlier, Source source) throws IOException {
        if (earlier == null) {
            var unused = source.select(name, 0, 0);
            return false;
        }
        int tailChecksum = folder.checksumOf(
                earlier.stored(), Math.max(earlier.bytes() - PartReader.TAIL_BYTES, 0), earlier.bytes());
        return source.select(name, earlier.bytes(), tailChecksum) == earlier.bytes();
    }

    private int append(String stored, int from, Source source) throws IOException {
        int end = from;
        try (DiskFile file = disk.open(folder.pathOf(stored))) {
            for (ByteBuffer piece = source.read(end); piece.hasRemaining(); piece = source.read(end)) {
                int at = end;
                end += piece.remaining();
                file.write(piece, at);
                if (end / SYNC_BYTES > at / SYNC_BYTES) {
                    file.sync();
                }
            }
            file.sync();
        }
        return end;
    }

    /** A name is never used twice, even if its file is missing, because the earlier manifest may still list it. */
    private static String unusedNameFor(String name) {
        return Path.of(name).getFileName() + "."
                + HexFormat.of().toHexDigits(ThreadLocalRandom.current().nextLong());
    }

    /** Makes these files the folder's backup, in one step. */
    public BackupManifest finish(long timeMs, List<StoredFile> files) throws IOException {
        var manifest = BackupManifest.of(clusterId, timeMs, files);
        manifest.write(folder.manifest());
        disk.delete(folder.progress());
        disk.keepOnly(
                folder.storedFiles(),
                files.stream().map(file -> folder.pathOf(file.stored())).collect(Collectors.toSet()));
        return manifest;
    }

    @Override
    public void close() throws IOException {
        lock.close();
    }
}
