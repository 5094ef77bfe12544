package io.tarry.broker.clean;

import io.tarry.store.codec.Sha256;
import io.tarry.store.log.format.QueueId;
import io.tarry.store.record.RecordCursor;
import java.nio.ByteBuffer;
import java.security.MessageDigest;

/**
 * A fixed-size hash table from each key to the offset of its latest record. A key is identified by 128 bits of its
 * SHA-256, so even a maliciously chosen key cannot collide with another.
 */
final class OffsetMap {
    /** A cell takes 24 bytes, and a quarter of the cells stay empty. */
    static final int BYTES_PER_KEY = 32;

    private static final int CELL_LONGS = 3;

    /**
     * Three longs for each cell: the two halves of the hash, and the offset plus one. The third is 0 in an empty cell.
     */
    private final long[] cells;

    private final int maxKeys;
    private final MessageDigest sha256 = Sha256.newDigest();
    private final ByteBuffer hash = ByteBuffer.allocate(32);
    private int keys;

    OffsetMap(int maxKeys) {
        this.maxKeys = maxKeys;
        this.cells = new long[(maxKeys + maxKeys / 3 + 1) * CELL_LONGS];
    }

    /**
     * Stores the offset for the key of the cursor's record, which must have a key. Returns false if the key is new and
     * the table is full.
     */
    boolean put(QueueId partition, RecordCursor record, long offset) {
        int cell = cellOf(partition, record);
        if (cells[cell + 2] == 0) {
            if (keys == maxKeys) {
                return false;
            }
            keys++;
            cells[cell] = hash.getLong(0);
            cells[cell + 1] = hash.getLong(Long.BYTES);
        }
        cells[cell + 2] = offset + 1;
        return true;
    }

    /** Returns the latest offset stored for the key of the cursor's record, or -1. */
    long get(QueueId partition, RecordCursor record) {
        return cells[cellOf(partition, record) + 2] - 1;
    }

    private int cellOf(QueueId partition, RecordCursor record) {
        sha256.update(
                hash.putInt(0, partition.topic())
                        .putInt(Integer.BYTES, partition.partition())
                        .array(),
                0,
                Long.BYTES);
        sha256.update(record.buffer().slice(record.keyAt(), record.keyBytes()));
        hash.put(0, sha256.digest());
        long high = hash.getLong(0);
        long low = hash.getLong(Long.BYTES);
        int cell = Math.floorMod(high, cells.length / CELL_LONGS) * CELL_LONGS;
        while (cells[cell + 2] != 0 && (cells[cell] != high || cells[cell + 1] != low)) {
            cell = (cell + CELL_LONGS) % cells.length;
        }
        return cell;
    }
}
