package io.tarry.store.queue;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.tarry.store.LogIndex;
import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;
import io.tarry.store.env.Disk;
import io.tarry.store.file.MappedFileQueue;
import io.tarry.store.log.Entry;
import io.tarry.store.record.Batch;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** All queues, by topic number and partition. The writer thread fills them; any thread may look one up. */
public final class ConsumeQueues implements LogIndex, AutoCloseable {
    private final ChunkFiles chunks;
    private final Map<Integer, @Nullable ConsumeQueue[]> byTopic = new ConcurrentHashMap<>();

    public ConsumeQueues(Disk disk, Path folder, int segmentBytes) {
        chunks = new ChunkFiles(disk, folder, segmentBytes);
    }

    /** Returns null until the partition's first entry is committed, and after its topic is deleted. */
    public @Nullable ConsumeQueue find(int topic, int partition) {
        @Nullable ConsumeQueue[] queues = byTopic.get(topic);
        return queues == null || partition >= queues.length ? null : queues[partition];
    }

    private ConsumeQueue findOrCreate(int topic, int partition) {
        ConsumeQueue queue = find(topic, partition);
        if (queue == null) {
            @Nullable ConsumeQueue[] queues = byTopic.getOrDefault(topic, new ConsumeQueue[1]);
            if (partition >= queues.length) {
                queues = Arrays.copyOf(queues, Math.max(partition + 1, queues.length * 2));
            }
            queue = new ConsumeQueue(chunks);
            queues[partition] = queue;
            byTopic.put(topic, queues);
        }
        return queue;
    }

    /** The files that hold the chunks, for the allocator. */
    public MappedFileQueue files() {
        return chunks.files();
    }

    /** How far {@link #files} are in use. */
    public long usedEnd() {
        return chunks.end();
    }

    @Override
    public String name() {
        return "queues";
    }

    @Override
    public void add(Entry entry) throws IOException {
        ByteBuffer buffer = entry.buffer();
        int at = entry.bodyAt();
        switch (entry.kind()) {
            case BATCH ->
                findOrCreate(entry.topic(), entry.partition())
                        .add(
                                entry,
                                Batch.baseOffset(buffer, at),
                                Batch.lastOffset(buffer, at),
                                Batch.maxTimestamp(buffer, at));
            case TIMER ->
                findOrCreate(entry.topic(), entry.partition())
                        .add(entry, buffer.getLong(at), buffer.getLong(at), entry.appendTimeMs());
            case TOPIC_DELETED -> byTopic.remove(entry.topic());
            default -> {}
        }
    }

    @Override
    public CompletableFuture<Image> capture() {
        long end = chunks.end();
        var manifest = new Encoder().putLong(end);
        byTopic.forEach((topic, queues) -> {
            for (int partition = 0; partition < queues.length; partition++) {
                ConsumeQueue queue = queues[partition];
                if (queue != null) {
                    queue.save(manifest.putInt(topic).putInt(partition));
                }
            }
        });
        return completedFuture(() -> {
            chunks.files().sync(0, end); // A new slot may be in any chunk, however old.
            return manifest.toBuffer();
        });
    }

    @Override
    public void load(Decoder manifest) throws IOException {
        chunks.resetTo(manifest.getLong());
        while (manifest.hasMore()) {
            findOrCreate(manifest.getInt(), manifest.getInt()).restore(manifest);
        }
    }

    @Override
    public void clear() throws IOException {
        byTopic.clear();
        chunks.resetTo(0);
    }

    @Override
    public void close() {
        chunks.files().close();
    }
}
