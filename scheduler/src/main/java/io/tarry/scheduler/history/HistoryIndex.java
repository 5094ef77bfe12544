package io.tarry.scheduler.history;

import io.tarry.scheduler.entry.HistoryEntry;
import io.tarry.scheduler.entry.TimerKeys;
import io.tarry.store.codec.Decoder;
import io.tarry.store.dispatch.LogIndex;
import io.tarry.store.env.Agent;
import io.tarry.store.env.Environment;
import io.tarry.store.file.DamagedFileException;
import io.tarry.store.file.MappingLease;
import io.tarry.store.hash.BackgroundHashIndex;
import io.tarry.store.log.format.Entry;
import io.tarry.store.log.format.EntryKind;
import io.tarry.store.monitor.ThrottledLog;
import io.tarry.store.sorted.IndexStorage;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Finds the entries that have events of an id. The writer thread only collects the positions of history entries, and the index's own thread reads
 * and indexes them. The two kinds of entry are indexed under different keys, because each kind is in order only among itself.
 */
public final class HistoryIndex implements LogIndex, AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(HistoryIndex.class);
    private static final String NAME = "history";
    private static final int UNSENT_WEIGHT = BackgroundHashIndex.FULL_WEIGHT / 64;
    private static final int BYTES_PER_WEIGHT = 256;

    private record ToIndex(EntryKind kind, int topic, long position) {}

    private final IndexStorage store;
    private final BackgroundHashIndex hashes;
    private final ThrottledLog skippedLog;
    private List<ToIndex> unsent = new ArrayList<>();
    private int unsentWeight;

    public HistoryIndex(IndexStorage store, Environment env) {
        this.store = store;
        this.hashes = new BackgroundHashIndex(
                store,
                env,
                NAME,
                "history index",
                (hash, position) -> store.log().has(position));
        this.skippedLog = new ThrottledLog(LOG, env.clock()::monotonicNs);
    }

    /** The agent that does the indexing, on a thread of its own. */
    public Agent agent() {
        return hashes;
    }

    /** Completes, after everything that has committed is indexed, with the first positions of entries of one kind that may have the id. Any thread may call this. */
    CompletableFuture<List<Long>> positionsOf(EntryKind kind, int topic, ByteBuffer id, long fromPosition, int limit) {
        return store.onWriter(this::send)
                .thenCompose(sent -> hashes.find(keyOf(kind, TimerKeys.ofId(topic, id)), fromPosition, limit));
    }

    private static long keyOf(EntryKind kind, long idKey) {
        return kind == EntryKind.HISTORY ? idKey : ~idKey;
    }

    /** Makes the index drop the entries that cleaning has removed. Any thread may call this. */
    public void sweep() {
        hashes.sweep();
    }

    @Override
    public String name() {
        return NAME;
    }

    @Override
    public void add(Entry entry) {
        if (entry.kind() == EntryKind.HISTORY || entry.kind() == EntryKind.OUTCOMES) {
            unsent.add(new ToIndex(entry.kind(), entry.topic(), entry.bodyPosition()));
            unsentWeight += 1 + entry.bodyBytes() / BYTES_PER_WEIGHT;
            if (unsentWeight >= UNSENT_WEIGHT) {
                send();
            }
        }
    }

    private void send() {
        List<ToIndex> entries = unsent;
        if (!entries.isEmpty()) {
            hashes.update(unsentWeight, () -> entries.forEach(this::index));
            unsent = new ArrayList<>();
            unsentWeight = 0;
        }
    }

    private void index(ToIndex each) {
        try (var lease = new MappingLease()) {
            HistoryEntry entry = HistoryEntry.read(store.log(), each.position(), lease);
            if (entry != null) {
                entry.forEachIdKey(each.topic(), idKey -> hashes.add(keyOf(each.kind(), idKey), each.position()));
            }
        } catch (DamagedFileException e) {
            skippedLog.error(
                    "The history of ids leaves out the events at log position {}: {}", each.position(), e.getMessage());
        }
    }

    @Override
    public CompletableFuture<Capture> capture() {
        send();
        return hashes.capture();
    }

    @Override
    public boolean isBehind() {
        return hashes.isBehind();
    }

    @Override
    public void catchUp() throws IOException {
        hashes.catchUp();
    }

    @Override
    public void load(Decoder manifest) throws IOException {
        hashes.load(manifest);
    }

    @Override
    public void clear() throws IOException {
        hashes.clear();
    }

    @Override
    public void close() {
        hashes.close();
    }
}
