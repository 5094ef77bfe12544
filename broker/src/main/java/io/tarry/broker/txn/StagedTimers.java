package io.tarry.broker.txn;

import io.tarry.scheduler.accept.TimerBatch;
import io.tarry.store.codec.Checksum;
import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;
import io.tarry.store.file.DamagedFileException;
import io.tarry.store.file.MappingLease;
import io.tarry.store.log.CommitLog;
import io.tarry.store.log.format.Entry;
import io.tarry.store.log.format.EntryKind;
import io.tarry.store.log.format.Frame;
import io.tarry.store.log.format.FrameBuilder;
import io.tarry.store.log.format.QueueId;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Locates the log entry that stores one batch's timers and cancels until their transaction ends. They are passed to the
 * scheduler only when the transaction commits, so the scheduler need not know about transactions.
 *
 * <pre>
 * STAGED  | producerId (8) | timerBytes (4) | timers and cancels | checksum (4) |
 * </pre>
 *
 * @param position the log position of the entry's body
 * @param timerBytes the room that the records need in the frame that commits them
 */
record StagedTimers(QueueId partition, long position, int bytes, int timerBytes) {
    private static final int TIMER_BYTES_AT = 8;
    private static final int RECORDS_AT = 12;

    /** The size of an entry, excluding its records. */
    static final int OVERHEAD_BYTES = Frame.entryBytes(RECORDS_AT + Integer.BYTES);

    static StagedTimers append(FrameBuilder frame, long producerId, QueueId partition, TimerBatch timers) {
        ByteBuffer records = timers.toBuffer();
        ByteBuffer body = Checksum.seal(new Encoder(OVERHEAD_BYTES + records.remaining())
                .putLong(producerId)
                .putInt(timers.maxEntryBytes())
                .putRaw(records, records.position(), records.remaining()));
        var staged = new StagedTimers(partition, frame.nextBodyPosition(), body.remaining(), timers.maxEntryBytes());
        frame.add(EntryKind.STAGED, partition.topic(), partition.partition(), body);
        return staged;
    }

    static StagedTimers of(Entry entry) {
        return new StagedTimers(
                new QueueId(entry.topic(), entry.partition()),
                entry.bodyPosition(),
                entry.bodyBytes(),
                entry.buffer().getInt(entry.bodyAt() + TIMER_BYTES_AT));
    }

    /** The records, valid until the lease is closed, or null if cleaning has dropped them. May wait for the disk. */
    @Nullable
    ByteBuffer load(CommitLog log, MappingLease lease) throws DamagedFileException {
        ByteBuffer body = log.read(position, bytes, lease);
        if (body == null) {
            return null;
        }
        ByteBuffer checked = Checksum.unseal(body);
        if (checked == null) {
            throw log.damageAt(position);
        }
        return checked.slice(RECORDS_AT, checked.limit() - RECORDS_AT);
    }

    static StagedTimers read(Decoder in) {
        return new StagedTimers(new QueueId(in.getInt(), in.getInt()), in.getLong(), in.getInt(), in.getInt());
    }

    void write(Encoder out) {
        out.putInt(partition.topic())
                .putInt(partition.partition())
                .putLong(position)
                .putInt(bytes)
                .putInt(timerBytes);
    }
}
