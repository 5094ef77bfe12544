package io.tarry.broker.access;

import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;
import io.tarry.store.command.LoggedMap;
import io.tarry.store.command.WriteQueue;
import io.tarry.store.log.format.EntryKind;
import io.tarry.store.memory.StateBudget;
import org.jspecify.annotations.Nullable;

/**
 * The layout that the rows of users, ACLs and quotas share.
 *
 * <pre>
 * | key | present (1) | value, if present |
 * </pre>
 */
abstract class AccessRowLayout<K, V> implements LoggedMap.Layout<K, V> {
    /** Every row fits this size, because each table limits the length of its names. */
    private static final int MAX_ROW_BYTES = 8 * 1024;

    private static final int MAX_ROWS = 100_000;

    /**
     * The approximate heap overhead of a row, in the table and in structures derived from it, such as the authorizer.
     */
    private static final int ROW_HEAP_BYTES = 1024;

    /**
     * Heap bytes per encoded byte. A row's text is in the table twice, at up to two bytes a character, and in a
     * snapshot once.
     */
    private static final int HEAP_BYTES_PER_BYTE = 5;

    /** Creates a table with this layout. The name identifies the table's section in the snapshot. */
    final LoggedMap<K, V> newTable(WriteQueue writes, StateBudget budget, String name, EntryKind kind) {
        String whenFull = "The broker keeps at most %d %s. Delete some first.".formatted(MAX_ROWS, name);
        return new LoggedMap<>(writes, new LoggedMap.Definition(name, kind, MAX_ROW_BYTES, MAX_ROWS, whenFull), this)
                .countedIn(budget, StateBudget.Kind.ACCESS);
    }

    abstract void writePresentValue(Encoder out, V value);

    abstract V readPresentValue(Decoder in);

    @Override
    public final void writeValue(Encoder out, @Nullable V value) {
        out.putByte(value == null ? 0 : 1);
        if (value != null) {
            writePresentValue(out, value);
        }
    }

    @Override
    public final @Nullable V readValue(Decoder in) {
        return in.getByte() == 0 ? null : readPresentValue(in);
    }

    @Override
    public final long heapBytes(K key, V value) {
        var row = new Encoder();
        writeKey(row, key);
        writeValue(row, value);
        return ROW_HEAP_BYTES + (long) HEAP_BYTES_PER_BYTE * row.size();
    }
}
