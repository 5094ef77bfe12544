package io.tarry.store.queue;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;
import io.tarry.store.dispatch.LogIndex;
import io.tarry.store.env.Disk;
import io.tarry.store.file.DamagedFileException;
import io.tarry.store.file.MappedFileQueue;
import io.tarry.store.log.format.Entry;
import io.tarry.store.log.format.EntryKind;
import io.tarry.store.log.format.QueueId;
import io.tarry.store.log.packed.PackedSegments;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BiConsumer;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/**
 * All ConsumeQueues, by topic number and partition. The writer thread fills them, and any thread may look one up. Any
 * thread other than the writer and the cleaner must have a {@link #pin} open from before it looks up a queue until it
 * has finished reading slots, or the files could be unmapped under it.
 */
public final class ConsumeQueues implements LogIndex, AutoCloseable {
    private static final int MAX_SLACK_BYTES = 1 << 20;

    private final ChunkFiles chunks;
    private final Map<Integer, @Nullable ConsumeQueue[]> byTopic = new ConcurrentHashMap<>();

    private volatile QueuePin pin = new QueuePin();
    private volatile boolean closed;

    /** Completes when all pins that are older than the current one have been closed. */
    private CompletableFuture<?> earlierPins = completedFuture(null);

    /** The number of slots in the files, including dead ones. Only the writer thread updates it. */
    private final AtomicLong writtenSlots = new AtomicLong();
    // The end of the files, and the number of slots in them, at the last beginMove.
    private long moveBoundary;
    private long slotsBeforeMove;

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

    /**
     * Keeps the queues' files mapped until the pin is closed. Throws an {@link ApiException} if the store has closed.
     */
    public QueuePin pin() {
        QueuePin current;
        do {
            if (closed) {
                throw Errors.NOT_LEADER_OR_FOLLOWER.exception();
            }
            current = pin;
        } while (!current.retain());
        return current;
    }

    /**
     * Whether it is worth copying all queues to new files: most slots are dead, and the disk has room for the live
     * ones.
     */
    public boolean isWorthMoving(long liveSlots, long freeBytes) {
        long slackSlots = Math.min(chunks.files().fileBytes() / 8, MAX_SLACK_BYTES) / QueueSlot.BYTES;
        return writtenSlots.get() > 2 * liveSlots + slackSlots && 2 * liveSlots * QueueSlot.BYTES < freeBytes;
    }

    /** Begins to copy a queue. Returns null if there is no such queue. */
    public @Nullable QueueCopy copy(QueueId id, PackedSegments packed) {
        ConsumeQueue original = find(id.topic(), id.partition());
        return original == null ? null : new QueueCopy(this, packed, id, original, new ConsumeQueue(chunks));
    }

    void replace(QueueId id, ConsumeQueue copy) {
        @Nullable ConsumeQueue[] queues = byTopic.get(id.topic());
        if (queues != null) {
            queues[id.partition()] = copy.slotCount() == 0 ? null : copy;
            byTopic.put(id.topic(), queues); // The put makes the changed array visible to other threads.
            countSlots(copy.slotCount());
        }
    }

    /**
     * Starts new chunk files, and returns the queues that must be copied before the old files can be deleted. Called on
     * the writer thread.
     */
    public List<QueueId> beginMove() {
        moveBoundary = chunks.startNewFile();
        slotsBeforeMove = writtenSlots.get();
        var all = new ArrayList<QueueId>();
        forEach((id, queue) -> all.add(id));
        return all;
    }

    /**
     * Excludes the old files from later checkpoints. Called on the writer thread, once all the queues from
     * {@link #beginMove} have been replaced.
     */
    public void endMove() {
        chunks.abandonBelow(moveBoundary);
        countSlots(-slotsBeforeMove);
        byTopic.values().removeIf(queues -> Arrays.stream(queues).allMatch(Objects::isNull));
    }

    /** Completes when every reader that currently has a pin has closed it. Only the cleaner may call this. */
    public CompletableFuture<?> awaitCurrentReaders() {
        QueuePin earlier = pin;
        pin = new QueuePin();
        earlier.close();
        earlierPins = CompletableFuture.allOf(earlierPins, earlier.released());
        return earlierPins;
    }

    /** Deletes the files that {@link #endMove} abandoned. No checkpoint and no reader may still need them. */
    public void dropAbandonedFiles() throws IOException {
        chunks.files().drop(0, chunks.start());
    }

    private void countSlots(long more) {
        writtenSlots.setRelease(writtenSlots.getPlain() + more);
    }

    private void forEach(BiConsumer<QueueId, ConsumeQueue> action) {
        byTopic.forEach((topic, queues) -> {
            for (int partition = 0; partition < queues.length; partition++) {
                ConsumeQueue queue = queues[partition];
                if (queue != null) {
                    action.accept(new QueueId(topic, partition), queue);
                }
            }
        });
    }

    /** Verifies the parity of every slot, and throws at the first damaged one. */
    public void checkSlots() throws DamagedFileException {
        var all = new ArrayList<ConsumeQueue>();
        forEach((id, queue) -> all.add(queue));
        for (ConsumeQueue queue : all) {
            for (long slot = 0; slot < queue.slotCount(); slot++) {
                queue.check(slot);
            }
        }
    }

    private static int queuedUnder(Entry entry) {
        return entry.kind() == EntryKind.ABORTED ? QueueId.abortsOf(entry.topic()) : entry.topic();
    }

    /** Whether the entry's queue has a matching slot for it. The entry must be of a queued kind. */
    public boolean hasSlotFor(Entry entry) {
        ConsumeQueue queue = find(queuedUnder(entry), entry.partition());
        if (queue == null) {
            return false;
        }
        QueueSlot wanted = QueueSlot.of(entry);
        long slot = queue.slotOfOffset(wanted.lastOffset(), queue.slotCount());
        return slot < queue.slotCount()
                && queue.position(slot) == wanted.position()
                && queue.lastOffset(slot) == wanted.lastOffset();
    }

    /** The files that hold the chunks, for the allocator. */
    public MappedFileQueue files() {
        return chunks.files();
    }

    /** The position up to which {@link #files} are in use. */
    public long usedEnd() {
        return chunks.end();
    }

    @Override
    public String name() {
        return "queues";
    }

    @Override
    public void add(Entry entry) throws IOException {
        if (entry.kind().isQueued()) {
            findOrCreate(queuedUnder(entry), entry.partition()).add(entry);
            countSlots(1);
        } else if (entry.kind() == EntryKind.TOPIC_DELETED) {
            byTopic.remove(entry.topic());
            byTopic.remove(QueueId.abortsOf(entry.topic()));
        }
    }

    @Override
    public CompletableFuture<Capture> capture() {
        long start = chunks.start();
        long end = chunks.end();
        var manifest = new Encoder().putLong(start).putLong(end).putLong(writtenSlots.get());
        forEach((id, queue) -> queue.save(manifest.putInt(id.topic()).putInt(id.partition())));
        return completedFuture(() -> {
            chunks.files().sync(start, end); // Sync everything, because even the oldest chunk may have a new slot.
            return manifest.toBuffer();
        });
    }

    @Override
    public void load(Decoder manifest) throws IOException {
        inspect(manifest);
        chunks.dropOthers();
    }

    /** Like {@link #load}, but read-only: it changes no file. */
    public void inspect(Decoder manifest) throws IOException {
        chunks.load(manifest.getLong(), manifest.getLong());
        writtenSlots.set(manifest.getLong());
        while (manifest.hasMore()) {
            findOrCreate(manifest.getInt(), manifest.getInt()).restore(manifest);
        }
    }

    @Override
    public void clear() throws IOException {
        byTopic.clear();
        writtenSlots.set(0);
        chunks.load(0, 0);
        chunks.dropOthers();
    }

    /** Refuses new pins, and unmaps the files as soon as no reader has one. The cleaner must have stopped. */
    @Override
    public void close() {
        closed = true;
        var unused = awaitCurrentReaders().thenRun(chunks.files()::close);
    }
}
