package io.tarry.broker.clean;

import io.tarry.broker.topic.Partition;
import io.tarry.broker.topic.Topics;
import io.tarry.store.codec.Checksum;
import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;
import io.tarry.store.env.Disk;
import io.tarry.store.queue.QueueId;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;

/**
 * How far each partition has been compacted on this node. It is a cache: without it, everything is compacted once more.
 *
 * <pre>
 * | { topic | partition | cleanEnd | nextTombstoneMs } ... | checksum |
 * </pre>
 */
final class CompactionMarks {
    /** No key repeats below {@code cleanEnd}, and no tombstone there may go before {@code nextTombstoneMs}. */
    record Mark(long cleanEnd, long nextTombstoneMs) {
        static final Mark NONE = new Mark(0, Long.MAX_VALUE);
    }

    private final Disk disk;
    private final Path folder;
    private final Path file;
    private final Map<QueueId, Mark> marks = new HashMap<>();

    CompactionMarks(Disk disk, Path folder) throws IOException {
        this.disk = disk;
        this.folder = folder;
        this.file = folder.resolve("marks");
        ByteBuffer content = disk.exists(file) ? Checksum.unseal(disk.readAll(file)) : null;
        for (var in = new Decoder(content == null ? ByteBuffer.allocate(0) : content); in.hasMore(); ) {
            marks.put(new QueueId(in.getInt(), in.getInt()), new Mark(in.getLong(), in.getLong()));
        }
    }

    Mark of(Partition partition) {
        return marks.getOrDefault(partition.id(), Mark.NONE);
    }

    void put(QueueId id, Mark mark) {
        marks.put(id, mark);
    }

    /** The records below the marks must be durable, or others could later get their offsets. */
    void save(Topics topics) throws IOException {
        marks.keySet().removeIf(id -> topics.find(id.topic(), id.partition()) == null);
        var out = new Encoder();
        marks.forEach((id, mark) -> out.putInt(id.topic())
                .putInt(id.partition())
                .putLong(mark.cleanEnd())
                .putLong(mark.nextTombstoneMs()));
        disk.createFolder(folder);
        disk.replace(file, Checksum.seal(out));
    }
}
