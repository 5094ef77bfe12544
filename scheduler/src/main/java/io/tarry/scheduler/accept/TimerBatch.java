package io.tarry.scheduler.accept;

import io.tarry.scheduler.entry.CancelEntry;
import io.tarry.scheduler.entry.Cancellation;
import io.tarry.scheduler.entry.HistoryEntry;
import io.tarry.scheduler.entry.HistoryEvent;
import io.tarry.scheduler.entry.SetAsideEntry;
import io.tarry.scheduler.entry.TimerEntry;
import io.tarry.scheduler.entry.TimerHandle;
import io.tarry.scheduler.entry.TimerKeys;
import io.tarry.scheduler.header.StoreCondition;
import io.tarry.scheduler.header.TimerOptions;
import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;
import io.tarry.store.log.format.Frame;
import io.tarry.store.record.RecordCursor;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.kafka.common.record.internal.CompressionType;
import org.jspecify.annotations.Nullable;

/**
 * Timers and cancels in order, such as those of one produced batch. They are encoded as entries, and wait here for the writer.
 *
 * <pre>
 * | { item (1) | key (8) | length (4) | body } ...
 * </pre>
 *
 * The key is the {@linkplain TimerKeys key} of what the item may cancel or replace.
 */
public final class TimerBatch {
    private static final int KEY_AT = 1;
    private static final int LENGTH_AT = 9;
    private static final int BODY_AT = 13;

    /** What an item is. A transaction stores the ordinals in the log, so the order must not change. */
    enum Item {
        CANCEL(null),
        TIMER(StoreCondition.ALWAYS),
        TIMER_IF_ABSENT(StoreCondition.IF_ABSENT),
        TIMER_IF_PENDING(StoreCondition.IF_PENDING),
        /** The history event of a record with an id that was already due. Its body is the topic and a {@link HistoryEvent}. */
        DELIVERY(null);

        private static final List<Item> ALL = List.of(values());

        /** Null unless the item is a timer. */
        final @Nullable StoreCondition condition;

        Item(@Nullable StoreCondition condition) {
            this.condition = condition;
        }

        static Item of(StoreCondition condition) {
            return switch (condition) {
                case ALWAYS -> TIMER;
                case IF_ABSENT -> TIMER_IF_ABSENT;
                case IF_PENDING -> TIMER_IF_PENDING;
            };
        }

        boolean isConditional() {
            return this == TIMER_IF_ABSENT || this == TIMER_IF_PENDING;
        }
    }

    interface Visitor {
        void visit(Item item, long key, ByteBuffer body);
    }

    private final Encoder entries;
    private int count;
    private long idBytes;
    private long timerBytes;
    private int historyBytes;
    private int releaseGrowthBytes = TimerEntry.MAX_RELEASE_GROWTH_BYTES;
    private long earliestDueMs = Long.MAX_VALUE;
    private boolean hasCancels;
    private boolean hasConditions;
    private boolean hasDeliveries;

    public TimerBatch(int expectedBytes) {
        this.entries = new Encoder(expectedBytes + BODY_AT + TimerEntry.FIXED_BYTES);
    }

    /** Reads a batch from the bytes that {@link #toBuffer} returned. */
    public static TimerBatch of(ByteBuffer bytes) {
        var records = new TimerBatch(bytes.remaining());
        records.entries.putRaw(bytes, bytes.position(), bytes.remaining());
        records.forEach((item, key, body) -> records.note(item, body));
        return records;
    }

    /** Returns the {@link #idBytes} of the batch in the bytes that {@link #toBuffer} returned, without copying them. */
    public static long idBytesOf(ByteBuffer bytes) {
        long[] sum = {0};
        forEach(bytes.slice(), (item, key, body) -> sum[0] += idBytesOf(item, body));
        return sum[0];
    }

    private static int idBytesOf(Item item, ByteBuffer body) {
        if (item.condition != null) {
            return Cancellation.heapBytes(new TimerEntry(body));
        }
        return item == Item.CANCEL ? Cancellation.heapBytes(new CancelEntry(body)) : 0;
    }

    /** Returns the timers that have a condition, as views of the bytes that {@link #toBuffer} returned. */
    public static List<TimerEntry> conditionalTimersOf(ByteBuffer bytes) {
        var timers = new ArrayList<TimerEntry>();
        forEach(bytes.slice(), (item, key, body) -> {
            if (item.isConditional()) {
                timers.add(new TimerEntry(body));
            }
        });
        return timers;
    }

    /** Returns the first timer as a view of this batch's bytes, or empty if there are only cancels. */
    public Optional<TimerEntry> firstTimer() {
        var timers = new ArrayList<TimerEntry>();
        forEach((item, key, body) -> {
            if (item.condition != null && timers.isEmpty()) {
                timers.add(new TimerEntry(body));
            }
        });
        return timers.stream().findFirst();
    }

    /** Returns the batch as bytes, in which form a transaction stores it until the commit. */
    public ByteBuffer toBuffer() {
        return entries.toBuffer();
    }

    void addTimer(
            TimerEntry.Address address,
            TimerEntry.Schedule schedule,
            StoreCondition condition,
            RecordCursor record,
            long timestamp) {
        ByteBuffer id = schedule.id();
        Item item = Item.of(condition);
        int at = begin(item, id == null ? TimerKeys.NONE : TimerKeys.ofId(address.topic(), id));
        TimerEntry.write(entries, address, schedule, record, timestamp);
        end(item, at);
    }

    /** Adds a copy of a stored timer with another due time: the next occurrence of a series, or a record that is moved. */
    public void addContinuation(TimerEntry ended, long dueMs, TimerOptions options) {
        var schedule = new TimerEntry.Schedule(dueMs, ended.queue(), ended.id(), options, /* isContinuation= */ true);
        addTimer(ended.address(), schedule, StoreCondition.ALWAYS, ended.record(), ended.timestamp());
    }

    public void addSetAside(SetAsideEntry damaged) {
        addTimer(
                new TimerEntry.Address(ScheduleTopic.NUMBER, 0, CompressionType.NONE),
                new TimerEntry.Schedule(
                        SetAsideEntry.NEVER_MS, 0, null, TimerOptions.NONE, /* isContinuation= */ false),
                StoreCondition.ALWAYS,
                damaged.toRecord(),
                damaged.dueMs());
    }

    /** Adds the cancel of an id or a tag. */
    public void addCancel(int topic, CancelEntry.Reason reason, ByteBuffer name) {
        addCancel(
                topic,
                reason,
                name,
                reason == CancelEntry.Reason.CANCEL_TAG ? TimerKeys.ofTag(topic, name) : TimerKeys.ofId(topic, name));
    }

    public void addCancel(int topic, CancelEntry.Reason reason, TimerHandle handle) {
        addCancel(topic, reason, CancelEntry.targetOf(handle), TimerKeys.ofHandle(handle));
    }

    private void addCancel(int topic, CancelEntry.Reason reason, ByteBuffer target, long key) {
        int at = begin(Item.CANCEL, key);
        CancelEntry.write(entries, topic, reason, target);
        end(Item.CANCEL, at);
    }

    /** Adds the event of a record that is delivered at once. Its offset counts from the first such record of the batch. */
    void addDelivery(HistoryEvent event) {
        int at = begin(Item.DELIVERY, TimerKeys.NONE);
        event.write(entries.putInt(event.topic()));
        end(Item.DELIVERY, at);
    }

    static HistoryEvent deliveryOf(ByteBuffer body) {
        var in = new Decoder(body);
        return HistoryEvent.read(in.getInt(), in);
    }

    /** Notes the offset at which the records that are delivered at once will be appended. Call this once, before the batch is stored. */
    public void setBaseOffset(long baseOffset) {
        if (hasDeliveries) {
            forEach((item, key, body) -> {
                if (item == Item.DELIVERY) {
                    int offsetAt = body.limit() - Long.BYTES;
                    body.putLong(offsetAt, baseOffset + body.getLong(offsetAt));
                }
            });
        }
    }

    @SuppressWarnings("EnumOrdinal")
    private int begin(Item item, long key) {
        int at = entries.size();
        entries.putByte(item.ordinal()).putLong(key).putInt(0);
        return at;
    }

    private void end(Item item, int at) {
        int bytes = entries.size() - at - BODY_AT;
        entries.backing().putInt(at + LENGTH_AT, bytes);
        note(item, entries.backing().slice(at + BODY_AT, bytes));
    }

    private void note(Item item, ByteBuffer body) {
        count++;
        if (item == Item.CANCEL) {
            idBytes += idBytesOf(item, body);
            hasCancels |= new CancelEntry(body).reason() != CancelEntry.Reason.REPLACE_ID;
        } else if (item == Item.DELIVERY) {
            hasDeliveries = true;
            historyBytes += HistoryEntry.OVERHEAD_BYTES;
        } else {
            var timer = new TimerEntry(body);
            idBytes += Cancellation.heapBytes(timer);
            timerBytes += body.limit();
            earliestDueMs = Math.min(earliestDueMs, timer.dueMs());
            releaseGrowthBytes = Math.max(releaseGrowthBytes, timer.maxReleaseGrowthBytes());
            hasConditions |= item.isConditional();
            // The event of a timer that is ignored is smaller than the timer, but needs an entry around it.
            historyBytes += item.isConditional() ? HistoryEntry.OVERHEAD_BYTES : 0;
        }
    }

    /** Returns the number of items. */
    public int count() {
        return count;
    }

    /** Returns the heap that the batch's cancels, ids and tags take in the {@link CancelBacklog}. */
    public long idBytes() {
        return idBytes;
    }

    /** Returns what the timers add to the pending bytes of their topic. */
    public long timerBytes() {
        return timerBytes;
    }

    public long earliestDueMs() {
        return earliestDueMs;
    }

    /**
     * Returns whether every record of the produced batch is still appended at once. That is so when the only entries here are replacements, made
     * for records that have an id and are already due.
     */
    public boolean onlyReplaces() {
        return !hasTimers() && !hasCancels;
    }

    /** Returns whether there is any timer, as opposed to only cancels. */
    public boolean hasTimers() {
        return timerBytes > 0;
    }

    /** Returns whether any timer has {@code x-delay-if}, so that the batch can be appended only with {@link IdStates}. */
    public boolean hasConditions() {
        return hasConditions;
    }

    /**
     * Returns how many bytes to reserve in a frame. That includes what a record grows by on release, so that every accepted record also fits a
     * frame when it is due.
     */
    public int maxEntryBytes() {
        return entryBytes() + releaseGrowthBytes;
    }

    public int entryBytes() {
        return entries.size() + count * (Frame.ENTRY_HEADER_BYTES - BODY_AT) + historyBytes;
    }

    void forEach(Visitor visitor) {
        forEach(entries.toBuffer(), visitor);
    }

    private static void forEach(ByteBuffer buffer, Visitor visitor) {
        for (int at = 0; at < buffer.limit(); ) {
            int bytes = buffer.getInt(at + LENGTH_AT);
            visitor.visit(Item.ALL.get(buffer.get(at)), buffer.getLong(at + KEY_AT), buffer.slice(at + BODY_AT, bytes));
            at += BODY_AT + bytes;
        }
    }
}
