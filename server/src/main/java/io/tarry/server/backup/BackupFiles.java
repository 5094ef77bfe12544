package io.tarry.server.backup;

import io.tarry.server.backup.BackupManifest.StoredFile;
import io.tarry.store.file.DamagedFileException;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.zip.CRC32C;
import org.apache.kafka.common.utils.Utils;

/** Where the parts of a backup are, and how its stored files are read. */
record BackupFiles(Path root) {
    /** The manifest of the last complete backup. */
    Path manifest() {
        return root.resolve("backup.json");
    }

    /** The manifest of the files that an unfinished backup has copied. */
    Path progress() {
        return root.resolve("progress.json");
    }

    Path storedFiles() {
        return root.resolve("files");
    }

    Path pathOf(String stored) {
        return storedFiles().resolve(stored);
    }

    /** Writes a file's content to a stream. Throws {@link DamagedFileException} afterwards if it is not what was backed up. */
    void copy(StoredFile file, OutputStream out) throws IOException {
        Path path = pathOf(file.stored());
        if (!Files.exists(path)) {
            throw new DamagedFileException(path, "is missing");
        }
        if (Files.size(path) < file.bytes()) {
            throw new DamagedFileException(path, "is too short");
        }
        if (copy(file.stored(), 0, file.bytes(), out) != file.checksum()) {
            throw new DamagedFileException(path, "is damaged");
        }
    }

    int checksumOf(String stored, int from, int end) throws IOException {
        return copy(stored, from, end, OutputStream.nullOutputStream());
    }

    /** Returns the checksum of the bytes that it has copied. */
    private int copy(String stored, int from, int end, OutputStream out) throws IOException {
        var checksum = new CRC32C();
        var buffer = ByteBuffer.allocate(1 << 18);
        try (FileChannel in = FileChannel.open(pathOf(stored))) {
            for (long at = from; at < end; at += buffer.limit()) {
                Utils.readFullyOrFail(
                        in, buffer.clear().limit((int) Math.min(end - at, buffer.capacity())), at, stored);
                checksum.update(buffer.array(), 0, buffer.limit());
                out.write(buffer.array(), 0, buffer.limit());
            }
        }
        return (int) checksum.getValue();
    }
}
