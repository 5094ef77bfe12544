package io.tarry.scheduler;

import io.tarry.scheduler.entry.CancelEntry;
import io.tarry.scheduler.entry.Cursor;
import io.tarry.scheduler.entry.Progress;
import io.tarry.scheduler.entry.TimerEntry;
import io.tarry.scheduler.entry.TimerHandle;
import io.tarry.scheduler.index.DueIndex;
import io.tarry.scheduler.index.Timer;
import io.tarry.store.LogIndex;
import io.tarry.store.Store;
import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;
import io.tarry.store.env.Disk;
import io.tarry.store.file.Lease;
import io.tarry.store.hash.HashIndex;
import io.tarry.store.queue.ConsumeQueue;
import io.tarry.store.queue.Pin;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The pending timers, as of the last entry that it was shown: in order of due time, by id, and counted by topic. It is a
 * cache, and works out from the order of the log alone which timer each cancel withdraws, so the writer never has to look
 * an id up. Owned by the scheduler's thread, except where a method says otherwise.
 */
final class Ledger implements AutoCloseable {
    static final String NAME = "due";

    /** Less heap for small segments, so that a tiny store spills and merges as a large one does. */
    private static final int SEGMENT_BYTES_PER_HEAP_TIMER = 2048;

    private final Store store;
    private final Destination.Directory directory;
    private final Tally tally;
    private final DueIndex due;
    /** From the hash of a topic and an id to the positions of the timers that had it. */
    private final HashIndex ids;

    private final Victims victims;
    private final Map<Integer, AtomicLong> pendingByTopic = new ConcurrentHashMap<>();
    private Progress progress = Progress.NONE;
    private volatile long arrivedThrough;
    private long sweptRewrites = -1;
    private boolean sweeping;

    Ledger(Store store, Disk disk, Destination.Directory directory, Tally tally) {
        this.store = store;
        this.directory = directory;
        this.tally = tally;
        int heapTimers =
                Math.min(DueIndex.HEAP_TIMERS, store.log().segments().fileBytes() / SEGMENT_BYTES_PER_HEAP_TIMER);
        due = new DueIndex(disk, store.indexFolder(NAME), heapTimers);
        ids = new HashIndex(store, disk, "ids", (hash, position) -> store.log().has(position));
        victims = new Victims(store, disk);
    }

    DueIndex due() {
        return due;
    }

    /** Any thread may use it. */
    Victims victims() {
        return victims;
    }

    /** The last arrival that it has been shown. Any thread may call this. */
    long arrivedThrough() {
        return arrivedThrough;
    }

    // The entries, in the order of the log.

    void arrived(Timer timer, @Nullable ByteBuffer id) throws IOException {
        if (id != null) {
            if (withdraw(find(timer.topic(), id), timer.arrival())) {
                tally.replaced++;
            }
            ids.add(Withdrawals.keyOf(timer.topic(), id), timer.position());
        }
        if (!progress.isDone(timer)) { // A rebuild meets timers that the snapshot knows are done.
            due.add(timer);
            AtomicLong pending = pendingByTopic.computeIfAbsent(timer.topic(), topic -> new AtomicLong());
            pending.lazySet(pending.get() + 1); // No other thread writes it.
        }
        arrivedThrough = timer.arrival();
    }

    void cancelled(CancelEntry cancel) throws IOException {
        ByteBuffer id = cancel.id();
        boolean hit = withdraw(id == null ? find(cancel.handle()) : find(cancel.topic(), id), cancel.arrival());
        tally.noteCancel(cancel.reason(), hit);
        arrivedThrough = cancel.arrival();
    }

    private boolean withdraw(@Nullable Timer victim, long byArrival) {
        if (victim != null) {
            victims.add(victim, byArrival);
            subtract(victim.topic(), 1);
        }
        return victim != null;
    }

    void released(Decoder cursorEntry) {
        Cursor cursor = Cursor.read(cursorEntry);
        if (!progress.includes(cursor)) {
            progress = progress.with(cursor);
            while (cursorEntry.hasMore()) {
                subtract(cursorEntry.getInt(), cursorEntry.getInt());
            }
        }
    }

    private void subtract(int topic, int timers) {
        AtomicLong pending = pendingByTopic.get(topic);
        if (pending != null && pending.addAndGet(-timers) <= 0) {
            pendingByTopic.remove(topic);
        }
    }

    // Questions.

    boolean isPending(Timer timer) throws IOException {
        // The log last: a victim is forgotten only after its entry has gone.
        return !progress.isDone(timer)
                && directory.find(timer.topic(), 0) != null
                && !victims.isWithdrawn(timer)
                && store.log().has(timer.position());
    }

    /** The pending timer with an id, if there is one. Only the last that had the id can be. */
    @Nullable
    Timer find(int topic, ByteBuffer id) throws IOException {
        var last = new ArrayList<Timer>(0);
        ids.visitBackwards(Withdrawals.keyOf(topic, id), position -> {
            try (var lease = new Lease()) {
                TimerEntry entry = TimerEntry.readAlone(store.log(), position, lease);
                return entry == null
                        || entry.topic() != topic
                        || !id.equals(entry.id())
                        || !last.add(entry.timer(position));
            }
        });
        return !last.isEmpty() && isPending(last.get(0)) ? last.get(0) : null;
    }

    /** The timer with a handle, if it has arrived and is pending. */
    @Nullable
    Timer find(TimerHandle handle) throws IOException {
        try (Pin pin = store.queues().pin();
                var lease = new Lease()) {
            ConsumeQueue queue = store.queues().find(Scheduler.TOPIC_NUMBER, handle.queue());
            long endSlot = queue == null ? 0 : queue.slotCount();
            long slot = queue == null ? 0 : queue.checked(queue.slotOfOffset(handle.offset(), endSlot), endSlot);
            if (queue == null || slot == endSlot || queue.lastOffset(slot) != handle.offset()) {
                return null;
            }
            TimerEntry entry = TimerEntry.readAlone(store.log(), queue.position(slot), lease);
            Timer timer = entry == null ? null : entry.timer(queue.position(slot));
            return timer != null && timer.arrival() <= arrivedThrough && isPending(timer) ? timer : null;
        }
    }

    /** Any thread may call this. */
    long pendingIn(int topic) {
        AtomicLong pending = pendingByTopic.get(topic);
        return pending == null ? 0 : pending.get();
    }

    /** How many timers each topic that has any has, by its number. */
    Map<Integer, Long> pendingByTopic() {
        pendingByTopic.keySet().removeIf(topic -> directory.find(topic, 0) == null);
        return pendingByTopic.entrySet().stream()
                .collect(Collectors.toMap(
                        Map.Entry::getKey, each -> each.getValue().get()));
    }

    // Upkeep.

    /** Has {@link #workSome} drop what points at entries that have been cleaned away. */
    void sweepSoon() {
        ids.sweepSoon();
        victims.sweepSoon();
        sweeping |= store.log().packed().rewrites() != sweptRewrites;
    }

    /** Does a little merging or sweeping, and returns whether there is more to do. */
    boolean workSome() throws IOException {
        boolean merging = due.mergeSome();
        if (sweeping && !merging) {
            sweptRewrites = store.log().packed().rewrites();
            merging = due.startSweep(
                    timer -> store.log().has(timer.position()), store.space().freeBytes());
            sweeping = merging;
            if (!sweeping && due.hasRetiredFiles()) {
                var unused = store.checkpoint();
            }
        }
        boolean mergingIds = ids.workSome();
        return victims.workSome() || mergingIds || merging;
    }

    /** The manifest has the last arrival, the progress, the counts, and then those of the three indexes. */
    LogIndex.Image capture(List<Timer> inFlight) {
        var own = new Encoder().putLong(arrivedThrough);
        progress.write(own);
        Map<Integer, Long> counts = pendingByTopic();
        own.putInt(counts.size());
        counts.forEach((topic, count) -> own.putInt(topic).putLong(count));
        List<LogIndex.Image> parts = List.of(due.capture(inFlight), ids.capture(), victims.capture());
        return new LogIndex.Image() {
            @Override
            public ByteBuffer sync() throws IOException {
                var manifest = new Encoder().putRaw(own.backing(), 0, own.size());
                for (LogIndex.Image part : parts) {
                    manifest.putBytes(part.sync());
                }
                return manifest.toBuffer();
            }

            @Override
            public void published() throws IOException {
                for (LogIndex.Image part : parts) {
                    part.published();
                }
            }
        };
    }

    void load(Decoder manifest) throws IOException {
        arrivedThrough = manifest.getLong();
        progress = Progress.read(manifest);
        for (int left = manifest.getInt(); left > 0; left--) {
            pendingByTopic.put(manifest.getInt(), new AtomicLong(manifest.getLong()));
        }
        due.load(new Decoder(manifest.getBytes()));
        ids.load(new Decoder(manifest.getBytes()));
        victims.load(new Decoder(manifest.getBytes()));
    }

    /** Starts a rebuild. Cleaning drops cursors, so it starts from the snapshot's progress. */
    void clear(Progress ofSnapshot) throws IOException {
        arrivedThrough = 0;
        progress = ofSnapshot;
        pendingByTopic.clear();
        due.clear();
        ids.clear();
        victims.clear();
    }

    @Override
    public void close() {
        due.close();
        ids.close();
        victims.close();
    }
}
