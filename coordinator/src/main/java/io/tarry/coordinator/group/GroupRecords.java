package io.tarry.coordinator.group;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tarry.store.StateMachine;
import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;
import io.tarry.store.log.Entry;
import io.tarry.store.log.EntryKind;
import java.nio.ByteBuffer;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.kafka.common.utils.Bytes;
import org.jspecify.annotations.Nullable;

/**
 * The coordinator's committed records: the last value of each key. They stand in for all its entries, which are never
 * read again. The writer thread applies entries; any thread may read.
 *
 * <pre>
 * GROUP_RECORDS  | baseOffset (8) | { keyLength (4) | key | hasValue (1) | [ valueLength (4) | value ] } ... |
 * key            | recordType (2) | groupIdLength (2) | groupId | the rest of Kafka's key for that type      |
 * snapshot       | endOffset (8)  | { offset (8) | keyLength (4) | key | valueLength (4) | value } ...       |
 * </pre>
 *
 * Keys and values are those of Kafka's {@code __consumer_offsets}, and offsets number the records as they would there.
 */
final class GroupRecords implements StateMachine {
    /** About what a record takes on the heap beyond its bytes, here and in the coordinator. */
    static final long RECORD_OVERHEAD_BYTES = 256;

    private static final int GROUP_ID_LENGTH_AT = 2;
    private static final int GROUP_ID_AT = 4;

    record Stored(long offset, Bytes key, Bytes value) {
        long heapBytes() {
            return RECORD_OVERHEAD_BYTES + key.get().length + value.get().length;
        }
    }

    private final Map<Bytes, Stored> byKey = new ConcurrentHashMap<>();
    private final Map<String, Integer> countByGroup = new ConcurrentHashMap<>();
    private final AtomicLong heapBytes = new AtomicLong();
    private volatile long endOffset;

    /** Begins the body of an entry. */
    static Encoder newEntry(long baseOffset, int expectedBytes) {
        return new Encoder(expectedBytes).putLong(baseOffset);
    }

    /** Adds a record to the body of an entry. With no value, it deletes the key. */
    static void addRecord(Encoder entry, ByteBuffer key, @Nullable ByteBuffer value) {
        entry.putBytes(key).putByte(value == null ? 0 : 1);
        if (value != null) {
            entry.putBytes(value);
        }
    }

    long endOffset() {
        return endOffset;
    }

    List<Stored> inLogOrder() {
        return byKey.values().stream()
                .sorted(Comparator.comparingLong(Stored::offset))
                .toList();
    }

    boolean hasKey(byte[] key) {
        return byKey.containsKey(Bytes.wrap(key));
    }

    boolean hasGroup(String groupId) {
        return countByGroup.containsKey(groupId);
    }

    int groupCount() {
        return countByGroup.size();
    }

    long heapBytes() {
        return heapBytes.get();
    }

    @Override
    public String name() {
        return "groups";
    }

    @Override
    public void apply(Entry entry) {
        if (entry.kind() != EntryKind.GROUP_RECORDS) {
            return;
        }
        Decoder body = entry.body();
        long offset = body.getLong();
        for (; body.hasMore(); offset++) {
            Bytes key = copy(body.getBytes());
            if (body.getByte() == 0) {
                remove(key);
            } else {
                put(new Stored(offset, key, copy(body.getBytes())));
            }
        }
        endOffset = offset;
    }

    private void put(Stored record) {
        Stored before = byKey.put(record.key(), record);
        if (before == null) {
            countByGroup.merge(groupIdOf(record.key()), 1, Integer::sum);
        }
        heapBytes.addAndGet(record.heapBytes() - (before == null ? 0 : before.heapBytes()));
    }

    private void remove(Bytes key) {
        Stored before = byKey.remove(key);
        if (before != null) {
            countByGroup.computeIfPresent(groupIdOf(key), (groupId, count) -> count == 1 ? null : count - 1);
            heapBytes.addAndGet(-before.heapBytes());
        }
    }

    private static String groupIdOf(Bytes key) {
        return new String(key.get(), GROUP_ID_AT, ByteBuffer.wrap(key.get()).getShort(GROUP_ID_LENGTH_AT), UTF_8);
    }

    private static Bytes copy(ByteBuffer view) {
        var bytes = new byte[view.remaining()];
        view.get(bytes);
        return Bytes.wrap(bytes);
    }

    @Override
    public void save(Encoder snapshot) {
        snapshot.putLong(endOffset);
        for (Stored record : byKey.values()) {
            snapshot.putLong(record.offset())
                    .putBytes(ByteBuffer.wrap(record.key().get()))
                    .putBytes(ByteBuffer.wrap(record.value().get()));
        }
    }

    @Override
    public void restore(Decoder snapshot) {
        endOffset = snapshot.getLong();
        while (snapshot.hasMore()) {
            put(new Stored(snapshot.getLong(), copy(snapshot.getBytes()), copy(snapshot.getBytes())));
        }
    }
}
