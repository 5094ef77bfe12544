package io.tarry.scheduler.entry;

import io.tarry.scheduler.header.DelayedContent;
import io.tarry.scheduler.header.DeliveryHeaders;
import io.tarry.scheduler.header.TimerOptions;
import io.tarry.scheduler.index.Timer;
import io.tarry.scheduler.rule.Series;
import io.tarry.scheduler.rule.SeriesCalendar;
import io.tarry.store.codec.Checksum;
import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;
import io.tarry.store.file.DamagedFileException;
import io.tarry.store.file.MappingLease;
import io.tarry.store.log.CommitLog;
import io.tarry.store.log.format.Entry;
import io.tarry.store.log.format.EntryKind;
import io.tarry.store.log.format.Frame;
import io.tarry.store.record.RecordCursor;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.common.record.internal.CompressionType;
import org.apache.kafka.common.utils.Utils;
import org.jspecify.annotations.Nullable;

/**
 * The body of a {@link EntryKind#TIMER} entry: a delayed record, and the partition that it will go to.
 *
 * <pre>
 * 0        8         16         20      28          36      40          44      45      46            48
 * | offset | arrival | checksum | dueMs | timestamp | topic | partition | queue | codec | extrasBytes | extras | content
 *
 * extras   | { kind (1 byte) | length (2 bytes) | bytes } ...
 * </pre>
 *
 * A timer is read long after its frame was verified, so it has a checksum of its own. That is the checksum of all that
 * follows it, XORed with the hashes of the offset and the arrival, which the writer fills in later. The timestamp and
 * the codec are the producer's. The kinds of extra are the constants of this class, and a reader skips any other. The content
 * is the record's key, value and headers in Kafka's encoding, uncompressed.
 */
public final class TimerEntry {
    public static final int FIXED_BYTES = 48;

    /**
     * The most that a record grows by when it is released alone: three record headers, a batch's header and a cursor.
     */
    public static final int MAX_RELEASE_GROWTH_BYTES = 256;

    /**
     * A release takes at most this many times a timer's size plus {@link #MAX_RELEASE_GROWTH_BYTES}: once each for the record, for its next
     * occurrence and for its history.
     */
    public static final int MAX_RELEASE_FACTOR = 3;

    private static final int OFFSET_AT = 0;
    private static final int ARRIVAL_AT = 8;
    private static final int CHECKSUM_AT = 16;
    private static final int DUE_AT = 20;
    private static final int TIMESTAMP_AT = 28;
    private static final int TOPIC_AT = 36;
    private static final int PARTITION_AT = 40;
    private static final int QUEUE_AT = 44;
    private static final int CODEC_AT = 45;
    private static final int EXTRAS_BYTES_AT = 46;
    private static final int EXTRA_HEADER_BYTES = 3;
    private static final byte ID_EXTRA = 1;
    private static final byte TAG_EXTRA = 2;
    private static final byte EXPIRE_EXTRA = 3;
    private static final byte SERIES_EXTRA = 4;

    /** This extra has no bytes. See {@link #isContinuation}. */
    private static final byte CONTINUATION_EXTRA = 5;

    private final ByteBuffer body;

    /** Null until an extra is first asked for. */
    private @Nullable Extras extras;

    /** The extras of one entry, with views of its bytes. {@code series} is not decoded yet, because most readers do not need it. */
    private record Extras(
            @Nullable ByteBuffer id,
            List<ByteBuffer> tags,
            long expireMs,
            @Nullable ByteBuffer series,
            boolean isContinuation) {
        static final Extras NONE = new Extras(null, List.of(), TimerOptions.NO_EXPIRY, null, false);
    }

    /** The partition that delayed records will be released to, and the codec that their producer used. */
    public record Address(int topic, int partition, CompressionType codec) {}

    /** When a record is due, its queue of the schedule topic, and what else its headers asked for. */
    public record Schedule(
            long dueMs, int queue, @Nullable ByteBuffer id, TimerOptions options, boolean isContinuation) {}

    public TimerEntry(ByteBuffer body) {
        this.body = body;
    }

    public static TimerEntry of(Entry entry) {
        return new TimerEntry(entry.buffer().slice(entry.bodyAt(), entry.bodyBytes()));
    }

    /**
     * Returns the entry at a position after verifying its checksum, or null if cleaning has removed it. The result is
     * valid until the lease is closed.
     */
    public static @Nullable TimerEntry read(CommitLog log, long position, MappingLease lease)
            throws DamagedFileException {
        ByteBuffer body = log.read(position, lease);
        if (body != null && !new TimerEntry(body).isIntact()) {
            throw log.damageAt(position);
        }
        return body == null ? null : new TimerEntry(body);
    }

    /**
     * Like {@link #read}, for an entry whose neighbours in the log are not wanted. It spares the disk the kernel's
     * read-ahead.
     */
    public static @Nullable TimerEntry readAlone(CommitLog log, long position, MappingLease lease)
            throws DamagedFileException {
        log.load(position, 0);
        return read(log, position, lease);
    }

    /** Like {@link #readAlone}, but returns a copy on the heap. */
    public static @Nullable TimerEntry copyAt(CommitLog log, long position) throws DamagedFileException {
        try (var lease = new MappingLease()) {
            TimerEntry mapped = readAlone(log, position, lease);
            return mapped == null ? null : mapped.copy();
        }
    }

    /**
     * Returns the timer that a damaged entry's fields describe, any of which may be wrong. Returns null if those fields
     * cannot be read at all.
     */
    public static @Nullable Timer readUnchecked(CommitLog log, long position) {
        ByteBuffer start = log.salvage(position, FIXED_BYTES);
        return start.limit() < FIXED_BYTES ? null : new TimerEntry(start).timer(position);
    }

    /**
     * Writes an entry without its offset and arrival, which the writer thread fills in with
     * {@link #assignOffsetAndArrival}.
     */
    public static void write(Encoder out, Address address, Schedule schedule, RecordCursor record, long timestamp) {
        int at = out.size();
        out.putLong(0).putLong(0).putInt(0).putLong(schedule.dueMs()).putLong(timestamp);
        out.putInt(address.topic())
                .putInt(address.partition())
                .putByte(schedule.queue())
                .putByte(address.codec().id);
        out.putShort((short) 0);
        writeExtras(schedule, out);
        out.backing().putShort(at + EXTRAS_BYTES_AT, (short) (out.size() - at - FIXED_BYTES));
        DelayedContent.writeStored(record, out);
        out.backing().putInt(at + CHECKSUM_AT, Checksum.of(out.backing(), at + DUE_AT, out.size() - at - DUE_AT));
    }

    private static void writeExtras(Schedule schedule, Encoder out) {
        if (schedule.id() != null) {
            writeExtra(ID_EXTRA, schedule.id(), out);
        }
        TimerOptions options = schedule.options();
        for (int i = 0; i < options.tags().size(); i++) {
            writeExtra(TAG_EXTRA, options.tags().get(i), out);
        }
        if (options.expireMs() != TimerOptions.NO_EXPIRY) {
            out.putByte(EXPIRE_EXTRA).putShort((short) Long.BYTES).putLong(options.expireMs());
        }
        if (options.series() != null) {
            int from = out.putByte(SERIES_EXTRA).putShort((short) 0).size();
            options.series().write(out);
            out.backing().putShort(from - Short.BYTES, (short) (out.size() - from));
        }
        if (schedule.isContinuation()) {
            out.putByte(CONTINUATION_EXTRA).putShort((short) 0);
        }
    }

    private static void writeExtra(byte kind, ByteBuffer bytes, Encoder out) {
        out.putByte(kind).putShort((short) bytes.limit()).putRaw(bytes, 0, bytes.limit());
    }

    public void assignOffsetAndArrival(long offset, long arrival) {
        int checksum = body.getInt(CHECKSUM_AT) ^ assignedFieldsHash();
        body.putLong(OFFSET_AT, offset)
                .putLong(ARRIVAL_AT, arrival)
                .putInt(CHECKSUM_AT, checksum ^ assignedFieldsHash());
    }

    private int assignedFieldsHash() {
        return Long.hashCode(body.getLong(OFFSET_AT)) ^ Long.hashCode(arrival());
    }

    public boolean isIntact() {
        return body.limit() >= FIXED_BYTES
                && body.getInt(CHECKSUM_AT)
                        == (Checksum.of(body, DUE_AT, body.limit() - DUE_AT) ^ assignedFieldsHash());
    }

    public Timer timer(long position) {
        return new Timer(dueMs(), arrival(), position, body.limit(), topic());
    }

    public TimerHandle handle() {
        return new TimerHandle(queue(), body.getLong(OFFSET_AT));
    }

    public int queue() {
        return body.get(QUEUE_AT);
    }

    public long arrival() {
        return body.getLong(ARRIVAL_AT);
    }

    public long dueMs() {
        return body.getLong(DUE_AT);
    }

    public long timestamp() {
        return body.getLong(TIMESTAMP_AT);
    }

    public int topic() {
        return body.getInt(TOPIC_AT);
    }

    public int partition() {
        return body.getInt(PARTITION_AT);
    }

    public CompressionType codec() {
        return CompressionType.forId(body.get(CODEC_AT));
    }

    public Address address() {
        return new Address(topic(), partition(), codec());
    }

    public ByteBuffer body() {
        return body;
    }

    /** Returns whether the timer has an id, a tag or any other option. */
    public boolean hasExtras() {
        return contentAt() > FIXED_BYTES;
    }

    public @Nullable ByteBuffer id() {
        return extras().id();
    }

    public List<ByteBuffer> tags() {
        return extras().tags();
    }

    public TimerOptions options() {
        Extras all = extras();
        return hasExtras()
                ? new TimerOptions(
                        all.tags(),
                        all.expireMs(),
                        all.series() == null ? null : Series.read(new Decoder(all.series())))
                : TimerOptions.NONE;
    }

    public boolean repeats() {
        return extras().series() != null;
    }

    /**
     * Returns whether the broker wrote this timer to continue one that ended in the same frame. It is then the next occurrence of a series, or a
     * record that was moved, and replaces nothing.
     */
    public boolean isContinuation() {
        return extras().isContinuation();
    }

    public DeliveryHeaders deliveryHeaders() {
        return new DeliveryHeaders(dueMs(), timestamp(), id(), tags());
    }

    /** Returns how much more room in a frame the release of this timer can need than the timer does, with its history and its next occurrence. */
    public int maxReleaseGrowthBytes() {
        if (!hasExtras()) {
            return MAX_RELEASE_GROWTH_BYTES;
        }
        ByteBuffer id = id();
        return MAX_RELEASE_GROWTH_BYTES
                + (id == null ? 0 : HistoryEntry.maxBytes(id))
                + tags().size() * DeliveryHeaders.TAG_OVERHEAD_BYTES
                + (repeats() ? Frame.entryBytes(body.limit()) : 0);
    }

    private Extras extras() {
        if (extras == null) {
            extras = hasExtras() ? readExtras() : Extras.NONE;
        }
        return extras;
    }

    private Extras readExtras() {
        ByteBuffer id = null;
        List<ByteBuffer> tags = List.of();
        long expireMs = TimerOptions.NO_EXPIRY;
        ByteBuffer series = null;
        boolean isContinuation = false;
        // The cleaner reads entries whose checksums it has not verified, so every length is checked against the body.
        int end = Math.min(contentAt(), body.limit());
        for (int at = FIXED_BYTES + EXTRA_HEADER_BYTES; at <= end; ) {
            int bytes = Math.min(Short.toUnsignedInt(body.getShort(at - Short.BYTES)), end - at);
            switch (body.get(at - EXTRA_HEADER_BYTES)) {
                case ID_EXTRA -> id = body.slice(at, bytes);
                case TAG_EXTRA -> {
                    tags = tags.isEmpty() ? new ArrayList<>(2) : tags;
                    tags.add(body.slice(at, bytes));
                }
                case EXPIRE_EXTRA -> expireMs = bytes == Long.BYTES ? body.getLong(at) : expireMs;
                case SERIES_EXTRA -> series = body.slice(at, bytes);
                case CONTINUATION_EXTRA -> isContinuation = true;
                default -> {}
            }
            at += bytes + EXTRA_HEADER_BYTES;
        }
        return new Extras(id, tags, expireMs, series, isContinuation);
    }

    public RecordCursor record() {
        return RecordCursor.onContent(body.slice(contentAt(), body.limit() - contentAt()));
    }

    private int contentAt() {
        return FIXED_BYTES + Short.toUnsignedInt(body.getShort(EXTRAS_BYTES_AT));
    }

    /** Returns a copy on the heap, which stays valid after the log's file is unmapped. */
    public TimerEntry copy() {
        return new TimerEntry(ByteBuffer.wrap(Utils.toArray(body)));
    }

    /** Returns when the record will be delivered, if nothing delays it. For a series, these are the first {@code limit} due times. */
    public List<Long> dueTimesMs(long nowMs, int limit) {
        var timesMs = new ArrayList<>(List.of(dueMs()));
        var calendar = new SeriesCalendar();
        Series series = options().series();
        while (series != null && timesMs.size() < limit) {
            series = calendar.next(series, Math.max(nowMs, timesMs.get(timesMs.size() - 1)));
            if (series != null) {
                timesMs.add(series.occurrence().dueMs());
            }
        }
        return timesMs;
    }
}
