package io.tarry.broker.access;

import io.tarry.broker.write.Decision;
import io.tarry.store.StateMachine;
import io.tarry.store.Store;
import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;
import io.tarry.store.log.Entry;
import io.tarry.store.log.EntryKind;
import io.tarry.store.log.Frame;
import io.tarry.store.memory.StateBudget;
import java.util.Collections;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.jspecify.annotations.Nullable;

/**
 * A small table that lives in the log. The writer thread changes it; any thread may read it. An entry is one row, and the
 * snapshot is the same for every row:
 *
 * <pre>
 * | key | present (1) | value, if present |
 * </pre>
 */
final class LoggedMap<K, V> implements StateMachine {
    /** Each table limits its names so that a row fits. */
    private static final int MAX_ROW_BYTES = 8 * 1024;

    /** About the heap that a row takes beside its bytes, in both maps and in what its layout keeps. */
    private static final int ROW_HEAP_BYTES = 1024;

    /** A row's text is in both maps and in a snapshot, and takes up to two bytes of heap for each that is written. */
    private static final int HEAP_BYTES_PER_BYTE = 5;

    private final AtomicLong heapBytes = new AtomicLong();
    private final Store store;
    private final EntryKind kind;
    private final Layout<K, V> layout;
    private final int maxRows;
    private final Map<K, V> committed = new ConcurrentHashMap<>();

    /** Owned by the writer thread. */
    private Map<K, V> appended = new HashMap<>();

    /** How a table's rows are written. */
    interface Layout<K, V> {
        void writeKey(Encoder out, K key);

        K readKey(Decoder in);

        void writeValue(Encoder out, V value);

        V readValue(Decoder in);

        /** Hears of each committed change. */
        default void changed(K key, @Nullable V before, @Nullable V after) {}
    }

    /** Maps a row's value to its next, where null means no row. It may throw an {@link ApiException}. */
    interface Change<V> {
        @Nullable
        V apply(@Nullable V present);
    }

    LoggedMap(Store store, EntryKind kind, Layout<K, V> layout, int maxRows) {
        this.store = store;
        this.kind = kind;
        this.layout = layout;
        this.maxRows = maxRows;
        store.stateBudget().register(StateBudget.Kind.ACCESS, heapBytes::get);
    }

    /** A live view of what has committed. */
    Map<K, V> rows() {
        return Collections.unmodifiableMap(committed);
    }

    boolean isEmpty() {
        return committed.isEmpty();
    }

    /** Only a {@link Change} may ask this. */
    boolean isEmptyAsAppended() {
        return appended.isEmpty();
    }

    /** Runs the change on the writer thread. Completes, once it is on disk, with whether it made a difference. */
    CompletableFuture<Boolean> change(K key, Change<V> change) {
        return Decision.submit(store, Frame.entryBytes(MAX_ROW_BYTES), frame -> {
            V before = appended.get(key);
            V after = change.apply(before);
            if (Objects.equals(before, after)) {
                return false;
            }
            if (before == null && appended.size() >= maxRows) {
                throw new PolicyViolationException(
                        "The broker keeps at most %d %s. Delete some first.".formatted(maxRows, name()));
            }
            long growth = heapBytes(key, after) - heapBytes(key, before);
            store.stateBudget().require(StateBudget.Kind.ACCESS, growth);
            frame.add(kind, 0, 0, write(new Encoder(), key, after).toBuffer());
            frame.requireFlush();
            put(appended, key, after);
            heapBytes.addAndGet(growth);
            return true;
        });
    }

    private Encoder write(Encoder out, K key, @Nullable V value) {
        layout.writeKey(out, key);
        out.putByte(value == null ? 0 : 1);
        if (value != null) {
            layout.writeValue(out, value);
        }
        return out;
    }

    private long heapBytes(K key, @Nullable V value) {
        return value == null
                ? 0
                : ROW_HEAP_BYTES
                        + (long) HEAP_BYTES_PER_BYTE
                                * write(new Encoder(), key, value).size();
    }

    private @Nullable V put(Map<K, V> rows, K key, @Nullable V value) {
        return value == null ? rows.remove(key) : rows.put(key, value);
    }

    @Override
    public String name() {
        return kind.name().toLowerCase(Locale.ROOT) + "s";
    }

    @Override
    public void apply(Entry entry) {
        if (entry.kind() == kind) {
            restore(entry.body());
        }
    }

    @Override
    public void restore(Decoder rows) {
        while (rows.hasMore()) {
            K key = layout.readKey(rows);
            V value = rows.getByte() == 0 ? null : layout.readValue(rows);
            layout.changed(key, put(committed, key, value), value);
        }
    }

    @Override
    public void save(Encoder snapshot) {
        committed.forEach((key, value) -> write(snapshot, key, value));
    }

    @Override
    public void lead() {
        appended = new HashMap<>(committed);
        heapBytes.set(appended.entrySet().stream()
                .mapToLong(row -> heapBytes(row.getKey(), row.getValue()))
                .sum());
    }
}
