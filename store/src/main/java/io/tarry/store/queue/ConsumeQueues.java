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

/** All queues, by topic number and partition. The writer thread fills them; any thread may look one up.
 * A thread other than the writer's or the cleaner's must hold a {@link #pin} from before it finds a queue until it has
 * read its last slot.
 */
public final class ConsumeQueues implements LogIndex, AutoCloseable {
    private static final int MAX_SLACK_BYTES = 1 << 20;

    private final ChunkFiles chunks;
    private final Map<Integer, @Nullable ConsumeQueue[]> byTopic = new ConcurrentHashMap<>();

    private volatile QueuePin pin = new QueuePin();
    private volatile boolean closed;

    /** Completes when every pin from before the current one has been closed. */
    private CompletableFuture<?> earlierPins = completedFuture(null);

    /** How many slots the files hold, dead ones included. The writer thread counts. */
    private final AtomicLong writtenSlots = new AtomicLong();
    // Where the files stood when the last move began.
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

    /** Whether most slots are dead, given how many are not, and the disk has room to copy those. */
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
            byTopic.put(id.topic(), queues); // Publishes the change.
            countSlots(copy.slotCount());
        }
    }

    /** Starts new files, and returns the queues that must be copied to empty the old. Called on the writer thread. */
    public List<QueueId> beginMove() {
        moveBoundary = chunks.startNewFile();
        slotsBeforeMove = writtenSlots.get();
        var all = new ArrayList<QueueId>();
        forEach((id, queue) -> all.add(id));
        return all;
    }

    /** Leaves the old files out of later checkpoints. Called on the writer thread, once those queues are replaced. */
    public void endMove() {
        chunks.abandonBelow(moveBoundary);
        countSlots(-slotsBeforeMove);
        byTopic.values().removeIf(queues -> Arrays.stream(queues).allMatch(Objects::isNull));
    }

    /** Completes when every reader that has a pin now has closed it. Only the cleaner may call this. */
    public CompletableFuture<?> earlierReaders() {
        QueuePin earlier = pin;
        pin = new QueuePin();
        earlier.close();
        earlierPins = CompletableFuture.allOf(earlierPins, earlier.released());
        return earlierPins;
    }

    /** No checkpoint and no reader may still need them. */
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

    /** Throws unless every slot is as it was written. */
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

    /** Whether an entry of a queued kind can be found through its queue. */
    public boolean lists(Entry entry) {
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
            chunks.files().sync(start, end); // A new slot may be in any chunk, however old.
            return manifest.toBuffer();
        });
    }

    @Override
    public void load(Decoder manifest) throws IOException {
        inspect(manifest);
        chunks.dropOthers();
    }

    /** As {@link #load}, but only for reading: no file changes. */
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
        var unused = earlierReaders().thenRun(chunks.files()::close);
    }
}
