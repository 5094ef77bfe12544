package io.tarry.store.command;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;
import io.tarry.store.dispatch.StateMachine;
import io.tarry.store.log.format.Entry;
import io.tarry.store.log.format.EntryKind;
import io.tarry.store.log.format.Frame;
import io.tarry.store.log.format.FrameBuilder;
import io.tarry.store.memory.StateBudget;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import java.util.function.LongConsumer;
import java.util.function.Supplier;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.jspecify.annotations.Nullable;

/**
 * A small map that is stored in the log, such as the users or the settings of groups. Each entry contains one row, and
 * the snapshot contains all rows in the same layout. The writer thread changes the map, and any thread may read it.
 */
public final class LoggedMap<K, V> implements StateMachine {
    /**
     * The name, entry kind and limits of a table.
     *
     * @param name the name of the table's section in the snapshot
     * @param maxRowBytes the largest size of a row in the log. The table's owner must reject input that would exceed
     *     it.
     * @param whenFull the error message for a client when the table already has {@code maxRows} rows
     */
    public record Definition(String name, EntryKind kind, int maxRowBytes, int maxRows, String whenFull) {}

    /** Encodes and decodes a table's rows. A null value means that the row is removed. */
    public interface Layout<K, V> {
        void writeKey(Encoder out, K key);

        K readKey(Decoder in);

        void writeValue(Encoder out, @Nullable V value);

        @Nullable
        V readValue(Decoder in);

        /** The approximate heap size of a row, which is counted against the {@link StateBudget}. */
        long heapBytes(K key, V value);

        /** Called for each change when it is applied, including during recovery. */
        default void changed(K key, @Nullable V before, @Nullable V after) {}
    }

    /**
     * Computes a row's new value from its current value, where null means that there is no row. It may throw an
     * {@link ApiException} to refuse the change.
     */
    public interface Change<V> {
        @Nullable
        V apply(@Nullable V present);
    }

    private final WriteQueue writes;
    private final Definition definition;
    private final Layout<K, V> layout;
    private final Map<K, V> committed = new ConcurrentHashMap<>();
    private final AtomicLong heapBytes = new AtomicLong();
    private long lastAppendTimeMs;
    private LongConsumer requireHeap = moreBytes -> {};
    private Supplier<CompletableFuture<?>> afterChange = () -> completedFuture(true);

    /** The rows including the changes that are appended but not yet committed. Owned by the writer thread. */
    private Map<K, V> appended = new HashMap<>();

    public LoggedMap(WriteQueue writes, Definition definition, Layout<K, V> layout) {
        this.writes = writes;
        this.definition = definition;
        this.layout = layout;
    }

    /** Counts the rows against a budget, so that rows that do not fit are refused. Call it before the store starts. */
    public LoggedMap<K, V> countedIn(StateBudget budget, StateBudget.Kind kind) {
        budget.register(kind, heapBytes::get);
        requireHeap = moreBytes -> budget.require(kind, moreBytes);
        return this;
    }

    /** Makes each change wait for something more after it has committed. Call it before the store starts. */
    public void awaitAfterEachChange(Supplier<CompletableFuture<?>> event) {
        afterChange = event;
    }

    public EntryKind kind() {
        return definition.kind();
    }

    /**
     * Returns the bodies of the entries that would give this table exactly the rows that another table has {@linkplain #save saved}. Only the
     * writer thread may call this.
     */
    public List<ByteBuffer> entriesToMatch(Decoder saved) {
        var entries = new ArrayList<ByteBuffer>();
        var surplus = new HashSet<>(committed.keySet());
        while (saved.hasMore()) {
            K key = layout.readKey(saved);
            ByteBuffer row = write(new Encoder(), key, layout.readValue(saved)).toBuffer();
            surplus.remove(key);
            if (!row.equals(write(new Encoder(), key, committed.get(key)).toBuffer())) {
                entries.add(row);
            }
        }
        surplus.forEach(key -> entries.add(write(new Encoder(), key, null).toBuffer()));
        return entries;
    }

    /** A live view of the rows that have committed. */
    public Map<K, V> rows() {
        return Collections.unmodifiableMap(committed);
    }

    public boolean isEmpty() {
        return committed.isEmpty();
    }

    /**
     * The append time of the last entry that was applied, or 0 if all rows come from a snapshot. Only the writer thread
     * may call this.
     */
    public long lastAppendTimeMs() {
        return lastAppendTimeMs;
    }

    /** The rows including the changes that have not committed yet. Only a {@link Change} may call this. */
    public Map<K, V> appendedRows() {
        return Collections.unmodifiableMap(appended);
    }

    /**
     * Changes a row, and writes nothing if the value stays the same. Completes with whether the row changed, once any
     * change is on disk.
     */
    public CompletableFuture<Boolean> change(K key, Change<V> change) {
        return submit(frame -> {
            V after = change.apply(appended.get(key));
            boolean differs = !Objects.equals(appended.get(key), after);
            if (differs) {
                append(frame, key, after);
            }
            return differs;
        });
    }

    /**
     * Writes a row even if its value stays the same. With {@code validateOnly}, it only checks that the write is
     * possible.
     */
    public CompletableFuture<?> put(K key, Change<V> change, boolean validateOnly) {
        return submit(frame -> {
            V after = change.apply(appended.get(key));
            if (validateOnly) {
                checkRoom(key, after);
            } else {
                append(frame, key, after);
            }
            return true;
        });
    }

    private CompletableFuture<Boolean> submit(Function<FrameBuilder, Boolean> decide) {
        return FunctionCommand.submit(
                        writes, Math.min(Frame.entryBytes(definition.maxRowBytes()), writes.maxEntryBytes()), decide)
                .thenCompose(changed -> afterChange.get().thenApply(done -> changed));
    }

    private void append(FrameBuilder frame, K key, @Nullable V value) {
        long growth = checkRoom(key, value);
        frame.add(definition.kind(), 0, 0, write(new Encoder(), key, value).toBuffer());
        frame.requireFlush();
        set(appended, key, value);
        heapBytes.addAndGet(growth);
    }

    /** Throws unless the table has room for the row, and returns how much more heap the table would take with it. */
    private long checkRoom(K key, @Nullable V value) {
        V before = appended.get(key);
        if (before == null && value != null && appended.size() >= definition.maxRows()) {
            throw new PolicyViolationException(definition.whenFull());
        }
        long growth = heapBytes(key, value) - heapBytes(key, before);
        requireHeap.accept(growth);
        return growth;
    }

    private Encoder write(Encoder out, K key, @Nullable V value) {
        layout.writeKey(out, key);
        layout.writeValue(out, value);
        return out;
    }

    private long heapBytes(K key, @Nullable V value) {
        return value == null ? 0 : layout.heapBytes(key, value);
    }

    private @Nullable V set(Map<K, V> rows, K key, @Nullable V value) {
        return value == null ? rows.remove(key) : rows.put(key, value);
    }

    @Override
    public String name() {
        return definition.name();
    }

    @Override
    public void apply(Entry entry) {
        if (entry.kind() == definition.kind()) {
            lastAppendTimeMs = entry.appendTimeMs();
            restore(entry.body());
        }
    }

    @Override
    public void restore(Decoder rows) {
        while (rows.hasMore()) {
            K key = layout.readKey(rows);
            V value = layout.readValue(rows);
            layout.changed(key, set(committed, key, value), value);
        }
    }

    @Override
    public void save(Encoder snapshot) {
        committed.forEach((key, value) -> write(snapshot, key, value));
    }

    @Override
    public void leadershipBegan() {
        appended = new HashMap<>(committed);
        heapBytes.set(appended.entrySet().stream()
                .mapToLong(row -> heapBytes(row.getKey(), row.getValue()))
                .sum());
    }
}
