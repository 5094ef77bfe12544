package io.tarry.coordinator.group.state;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tarry.broker.txn.OffsetsMarker;
import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;
import io.tarry.store.dispatch.StateMachine;
import io.tarry.store.log.format.Entry;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.kafka.common.record.internal.RecordBatch;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.coordinator.group.generated.CoordinatorRecordType;
import org.jspecify.annotations.Nullable;

/**
 * The coordinator's committed records: the last value of each key, and the offsets of open transactions. This state
 * replaces the coordinator's log entries, which are never read again once they have been applied. The writer thread
 * applies entries; any thread may ask for the totals.
 *
 * <pre>
 * GROUP_RECORDS    | baseOffset (8) | { keyLength (4) | key | hasValue (1) | [ valueLength (4) | value ] } ... |
 * PENDING_OFFSETS  | producerId (8) | serial (8) | the body of a GROUP_RECORDS entry | |
 * key              | recordType (2) | groupIdLength (2) | groupId | the rest of Kafka's key for that type |
 * snapshot         | endOffset (8)  | records | { producerId (8) | serial (8) | records } ... |
 * records          | count (4) | { offset (8) | keyLength (4) | key | valueLength (4) | value } ... |
 * </pre>
 *
 * Keys and values are those of Kafka's {@code __consumer_offsets}, and offsets number the records as they would there.
 * The serial number identifies the producer's transaction.
 */
public final class GroupRecords implements StateMachine {
    /** The fixed overhead that each record counts towards {@code group.state.max.bytes}. */
    static final long RECORD_OVERHEAD_BYTES = 256;

    // The approximate heap that a record takes here, in the coordinator and in a snapshot: a fixed part, and a multiple
    // of its size. The coordinator creates an object for each topic name and partition number, so members and
    // assignments take many times their encoded size.
    private static final long RECORD_HEAP_BYTES = 512;
    private static final int OFFSET_HEAP_FACTOR = 4;
    static final int CLASSIC_GROUP_HEAP_FACTOR = 12;
    private static final int OTHER_HEAP_FACTOR = 32;

    public static final int PENDING_PREFIX_BYTES = 2 * Long.BYTES;

    private static final int GROUP_ID_LENGTH_AT = 2;
    private static final int GROUP_ID_AT = 4;

    /** A coordinator record. Its producer id is -1 unless the record is pending in an open transaction. */
    public record Stored(long offset, long producerId, Bytes key, Bytes value) {
        public long stateBytes() {
            return RECORD_OVERHEAD_BYTES + key.get().length + value.get().length;
        }

        long heapBytes() {
            return heapBytesOf(ByteBuffer.wrap(key.get()), value.get().length);
        }
    }

    /**
     * All records at one moment, in no order, with the serial number of each producer's transaction that has pending
     * offsets.
     */
    public record Snapshot(long endOffset, List<Stored> records, Map<Long, Long> serialByProducerId) {}

    /** The pending offsets of one transaction. */
    private record Pending(long serial, Map<Bytes, Stored> byKey) {}

    private final Map<Bytes, Stored> byKey = new ConcurrentHashMap<>();
    private final Map<Long, Pending> pendingByProducerId = new HashMap<>();
    private final Map<String, Integer> countByGroup = new ConcurrentHashMap<>();
    private final AtomicLong stateBytes = new AtomicLong();
    private final AtomicLong heapBytes = new AtomicLong();
    private long endOffset;

    /** Begins the body of an entry. */
    public static Encoder newEntry(long baseOffset, int expectedBytes) {
        return new Encoder(expectedBytes).putLong(baseOffset);
    }

    /** Adds a record to the body of an entry. A null value deletes the key. */
    public static void addRecord(Encoder entry, ByteBuffer key, @Nullable ByteBuffer value) {
        entry.putBytes(key).putByte(value == null ? 0 : 1);
        if (value != null) {
            entry.putBytes(value);
        }
    }

    /** Converts the body of a {@code GROUP_RECORDS} entry to the body of a {@code PENDING_OFFSETS} entry. */
    public static ByteBuffer asPending(long producerId, long serial, ByteBuffer body) {
        return new Encoder(PENDING_PREFIX_BYTES + body.remaining())
                .putLong(producerId)
                .putLong(serial)
                .putRaw(body, body.position(), body.remaining())
                .toBuffer();
    }

    /** Only the writer thread may call this. */
    public Snapshot snapshot() {
        var records = new ArrayList<>(byKey.values());
        var serials = new HashMap<Long, Long>();
        pendingByProducerId.forEach((producerId, pending) -> {
            records.addAll(pending.byKey().values());
            serials.put(producerId, pending.serial());
        });
        return new Snapshot(endOffset, records, serials);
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

    long stateBytes() {
        return stateBytes.get();
    }

    public long heapBytes() {
        return heapBytes.get();
    }

    /** How much more heap the records would take after this record is applied. A null value deletes the key. */
    public long growthWith(ByteBuffer key, @Nullable ByteBuffer value) {
        Stored before = byKey.get(copy(key.duplicate()));
        return (value == null ? 0 : heapBytesOf(key, value.remaining())) - (before == null ? 0 : before.heapBytes());
    }

    private static long heapBytesOf(ByteBuffer key, int valueBytes) {
        short type = key.getShort(key.position());
        int factor = type == CoordinatorRecordType.OFFSET_COMMIT.id()
                ? OFFSET_HEAP_FACTOR
                : type == CoordinatorRecordType.GROUP_METADATA.id() ? CLASSIC_GROUP_HEAP_FACTOR : OTHER_HEAP_FACTOR;
        return RECORD_HEAP_BYTES + (long) OFFSET_HEAP_FACTOR * key.remaining() + (long) factor * valueBytes;
    }

    @Override
    public String name() {
        return "groups";
    }

    @Override
    public void apply(Entry entry) {
        switch (entry.kind()) {
            case GROUP_RECORDS -> applyRecords(entry.body(), RecordBatch.NO_PRODUCER_ID, byKey);
            case PENDING_OFFSETS -> {
                Decoder body = entry.body();
                long producerId = body.getLong();
                applyRecords(body, producerId, pendingOf(producerId, body.getLong()));
            }
            case OFFSETS_MARKER -> endTransaction(OffsetsMarker.of(entry));
            default -> {}
        }
    }

    private void applyRecords(Decoder body, long producerId, Map<Bytes, Stored> target) {
        long offset = body.getLong();
        for (; body.hasMore(); offset++) {
            Bytes key = copy(body.getBytes());
            if (body.getByte() == 0) {
                uncount(byKey.remove(key));
                pendingByProducerId
                        .values()
                        .forEach(pending -> uncount(pending.byKey().remove(key)));
            } else {
                put(target, new Stored(offset, producerId, key, copy(body.getBytes())));
            }
        }
        endOffset = offset;
    }

    private Map<Bytes, Stored> pendingOf(long producerId, long serial) {
        Pending before = pendingByProducerId.get(producerId);
        var pending = new Pending(serial, before == null ? new HashMap<>() : before.byKey());
        pendingByProducerId.put(producerId, pending);
        return pending.byKey();
    }

    /**
     * Commits or discards a transaction's pending offsets. As in Kafka, the offset that was written last wins, not the
     * one whose transaction ended last.
     */
    private void endTransaction(OffsetsMarker marker) {
        Pending pending = pendingByProducerId.remove(marker.producerId());
        for (Stored record :
                pending == null ? List.<Stored>of() : pending.byKey().values()) {
            Stored current = byKey.get(record.key());
            if (marker.commits() && (current == null || current.offset() < record.offset())) {
                put(byKey, new Stored(record.offset(), RecordBatch.NO_PRODUCER_ID, record.key(), record.value()));
            }
            uncount(record);
        }
    }

    private void put(Map<Bytes, Stored> target, Stored record) {
        Stored before = target.put(record.key(), record);
        if (before == null) {
            countByGroup.merge(groupIdOf(record.key()), 1, Integer::sum);
        }
        heapBytes.addAndGet(record.heapBytes() - (before == null ? 0 : before.heapBytes()));
        stateBytes.addAndGet(record.stateBytes() - (before == null ? 0 : before.stateBytes()));
    }

    private void uncount(@Nullable Stored removed) {
        if (removed != null) {
            countByGroup.computeIfPresent(groupIdOf(removed.key()), (groupId, count) -> count == 1 ? null : count - 1);
            heapBytes.addAndGet(-removed.heapBytes());
            stateBytes.addAndGet(-removed.stateBytes());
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
        save(snapshot.putLong(endOffset), byKey.values());
        pendingByProducerId.forEach((producerId, pending) -> save(
                snapshot.putLong(producerId).putLong(pending.serial()),
                pending.byKey().values()));
    }

    private static void save(Encoder snapshot, Collection<Stored> records) {
        snapshot.putInt(records.size());
        for (Stored record : records) {
            snapshot.putLong(record.offset())
                    .putBytes(ByteBuffer.wrap(record.key().get()))
                    .putBytes(ByteBuffer.wrap(record.value().get()));
        }
    }

    @Override
    public void restore(Decoder snapshot) {
        endOffset = snapshot.getLong();
        restore(snapshot, RecordBatch.NO_PRODUCER_ID, byKey);
        while (snapshot.hasMore()) {
            long producerId = snapshot.getLong();
            restore(snapshot, producerId, pendingOf(producerId, snapshot.getLong()));
        }
    }

    private void restore(Decoder snapshot, long producerId, Map<Bytes, Stored> target) {
        for (int left = snapshot.getInt(); left > 0; left--) {
            put(
                    target,
                    new Stored(snapshot.getLong(), producerId, copy(snapshot.getBytes()), copy(snapshot.getBytes())));
        }
    }
}
