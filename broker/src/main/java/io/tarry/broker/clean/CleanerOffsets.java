package io.tarry.broker.clean;

import io.tarry.broker.topic.Partition;
import io.tarry.broker.topic.Topics;
import io.tarry.store.codec.Checksum;
import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;
import io.tarry.store.env.Disk;
import io.tarry.store.log.format.QueueId;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;

/**
 * How far each partition has been compacted on this node. The file is only a cache: if it is lost, everything is
 * compacted again. Owned by the cleaner thread.
 *
 * <pre>
 * | { topic | partition | cleanEnd | nextTombstoneMs } ... | checksum |
 * </pre>
 */
final class CleanerOffsets {
    /**
     * No key repeats below {@code cleanEndOffset}, and no tombstone below it may be removed before
     * {@code nextTombstoneMs}.
     */
    record Progress(long cleanEndOffset, long nextTombstoneMs) {
        static final Progress NONE = new Progress(0, Long.MAX_VALUE);
    }

    private final Disk disk;
    private final Path folder;
    private final Path file;
    private final Map<QueueId, Progress> byPartition = new HashMap<>();

    CleanerOffsets(Disk disk, Path folder) throws IOException {
        this.disk = disk;
        this.folder = folder;
        this.file = folder.resolve("marks");
        ByteBuffer content = disk.exists(file) ? Checksum.unseal(disk.readAll(file)) : null;
        for (var in = new Decoder(content == null ? ByteBuffer.allocate(0) : content); in.hasMore(); ) {
            byPartition.put(new QueueId(in.getInt(), in.getInt()), new Progress(in.getLong(), in.getLong()));
        }
    }

    Progress of(Partition partition) {
        return byPartition.getOrDefault(partition.id(), Progress.NONE);
    }

    void put(QueueId id, Progress progress) {
        byPartition.put(id, progress);
    }

    /**
     * Writes the file. The records below the saved offsets must already be durable. Otherwise, after a crash, new
     * records could get those offsets and be mistaken for compacted ones.
     */
    void save(Topics topics) throws IOException {
        byPartition.keySet().removeIf(id -> topics.find(id.topic(), id.partition()) == null);
        var out = new Encoder();
        byPartition.forEach((id, progress) -> out.putInt(id.topic())
                .putInt(id.partition())
                .putLong(progress.cleanEndOffset())
                .putLong(progress.nextTombstoneMs()));
        disk.createFolder(folder);
        disk.replace(file, Checksum.seal(out));
    }
}
