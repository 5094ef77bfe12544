package io.tarry.server.backup;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.tarry.store.env.LocalDisk;
import io.tarry.store.file.DamagedFileException;
import io.tarry.store.folder.DataFolder;
import io.tarry.store.replica.LogCopy;
import java.io.CharConversionException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Lists the files of a backup. It is stored as JSON.
 *
 * @param time when the log was captured, in epoch milliseconds
 */
public record BackupManifest(int format, String clusterId, long time, List<StoredFile> files) {
    /** A backup with several shards has this format. One with a single shard has format 1, which earlier versions can restore. */
    private static final int FORMAT = 2;

    private static final Pattern IN_SHARD = Pattern.compile(DataFolder.SHARDS + "/([1-9][0-9]{0,2})/(.*)");

    private static final ObjectMapper JSON = new ObjectMapper()
            .enable(
                    DeserializationFeature.FAIL_ON_MISSING_CREATOR_PROPERTIES,
                    DeserializationFeature.FAIL_ON_NULL_CREATOR_PROPERTIES);

    /**
     * One file of the data folder.
     *
     * @param name its path in the data folder
     * @param size its size there, which includes an unused end that is not stored
     * @param stored the name of the file in the backup that has its content
     * @param bytes the size of its content. The stored file is longer if a later backup has added to it.
     * @param checksum the CRC-32C of its content
     */
    public record StoredFile(String name, int size, String stored, int bytes, int checksum) {
        public StoredFile {
            if (!isFileName(name) || !stored.matches("\\w[\\w.-]*") || bytes < 0 || bytes > size) {
                throw new IllegalArgumentException("It lists a file that no data folder has");
            }
        }
    }

    static BackupManifest of(String clusterId, long timeMs, List<StoredFile> files) {
        return new BackupManifest(
                files.stream().anyMatch(file -> shardOf(file.name()) > 0) ? FORMAT : 1, clusterId, timeMs, files);
    }

    /** Returns whether a backup can have a file of this path in the data folder. No such path leads out of that folder. */
    public static boolean isFileName(String name) {
        return LogCopy.isPartName(nameInShard(name));
    }

    /** Returns the path of a file within the folder of its shard. */
    public static String nameInShard(String name) {
        Matcher parts = IN_SHARD.matcher(name);
        return parts.matches() ? parts.group(2) : name;
    }

    private static int shardOf(String name) {
        Matcher parts = IN_SHARD.matcher(name);
        return parts.matches() ? Integer.parseInt(parts.group(1)) : 0;
    }

    int shardCount() {
        return files.stream().mapToInt(file -> shardOf(file.name())).max().orElse(0) + 1;
    }

    /** Returns empty if there is no such file. */
    static Optional<BackupManifest> read(Path file) throws IOException {
        if (!Files.exists(file)) {
            return Optional.empty();
        }
        try {
            JsonNode json = JSON.readTree(Files.readAllBytes(file));
            if (json.path("format").asInt() > FORMAT) {
                throw new IOException(file + " was written by a later version of Tarry. Use that version.");
            }
            return Optional.of(
                    JSON.treeToValue(json.isObject() ? json : JSON.createObjectNode(), BackupManifest.class));
        } catch (JsonProcessingException | CharConversionException e) {
            throw new DamagedFileException(file, "is damaged");
        }
    }

    void write(Path file) throws IOException {
        new LocalDisk()
                .replace(
                        file,
                        ByteBuffer.wrap(JSON.writerWithDefaultPrettyPrinter().writeValueAsBytes(this)));
    }

    public long bytes() {
        return files.stream().mapToLong(StoredFile::bytes).sum();
    }
}
