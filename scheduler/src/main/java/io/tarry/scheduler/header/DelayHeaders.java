package io.tarry.scheduler.header;

import io.tarry.store.command.FeatureLevel;
import io.tarry.store.record.RecordCursor;
import java.nio.ByteBuffer;
import java.time.ZoneId;
import java.util.List;
import java.util.OptionalLong;
import org.apache.kafka.common.InvalidRecordException;
import org.jspecify.annotations.Nullable;

/** Reads the delay headers of one batch's records, one record at a time. {@link ScheduleHeaders} reads those that most records do not have. */
public final class DelayHeaders {
    /** The limit on an id, and on a tag. */
    public static final int MAX_ID_BYTES = 256;

    private static final List<HeaderName> NEEDING_ONE_SHARD =
            List.of(HeaderName.ID, HeaderName.CANCEL, HeaderName.TAG, HeaderName.CANCEL_TAG);

    private final DelayContext context;
    private final InstructionHeaders headers;
    private @Nullable ScheduleHeaders schedules;

    private @Nullable HeaderName cancel;
    private long dueMs;
    private int queue;
    private @Nullable ByteBuffer id;
    private TimerOptions options = TimerOptions.NONE;
    private StoreCondition condition = StoreCondition.ALWAYS;

    public DelayHeaders(DelayContext context) {
        this.context = context;
        this.headers = new InstructionHeaders(context.rules());
    }

    /** Returns whether the record cancels an id or a tag. Such a record is never stored in its topic, so it needs no key even if the topic is compacted. */
    public static boolean isCancel(RecordCursor record) {
        for (record.rewindHeaders(); record.nextHeader(); ) {
            HeaderName name = HeaderName.of(record);
            if (name == HeaderName.CANCEL || name == HeaderName.CANCEL_TAG) {
                return true;
            }
        }
        return false;
    }

    /**
     * Reads a record's headers, and returns whether the record is for the scheduler. If so, it either {@link #cancels} or is due at {@link #dueMs}.
     *
     * @throws InvalidRecordException if a header is invalid or ambiguous
     */
    public boolean read(RecordCursor record) {
        headers.scan(record);
        HeaderValue scheduleHeader = headers.anyForSchedules();
        if (scheduleHeader != null && !context.allowsSchedules()) {
            throw scheduleHeader.misplaced(FeatureLevel.needs(FeatureLevel.SCHEDULES));
        }
        if (!context.allowsIds()) {
            refuseIds();
        }
        HeaderValue idHeader = headers.get(HeaderName.ID);
        HeaderValue time = headers.timeOrCancel();
        id = idHeader == null ? null : idHeader.identifier();
        cancel = null;
        queue = context.rules().freeFormQueue();
        options = TimerOptions.NONE;
        condition = StoreCondition.ALWAYS;
        if (time != null && (time.name() == HeaderName.CANCEL || time.name() == HeaderName.CANCEL_TAG)) {
            readCancel(time, record);
        } else if (scheduleHeader != null) {
            readSchedule(record, time, scheduleHeader);
        } else if (time != null) {
            dueMs = dueMsOf(time, null);
        } else if (context.defaultDelayMs() > 0 || idHeader != null) {
            dueMs = defaultDueMs(idHeader);
        } else {
            return false;
        }
        return true;
    }

    public long dueMs() {
        return dueMs;
    }

    /** Returns the queue of the schedule topic in which the record is stored. */
    public int queue() {
        return queue;
    }

    public boolean cancels() {
        return cancel != null;
    }

    public boolean cancelsTag() {
        return cancel == HeaderName.CANCEL_TAG;
    }

    /** Returns the id that the record has, or the id or tag that it cancels, as a view of the batch's bytes. */
    public @Nullable ByteBuffer id() {
        return id;
    }

    public TimerOptions options() {
        return options;
    }

    public StoreCondition condition() {
        return condition;
    }

    /**
     * Returns whether the record becomes a timer. One that is already due does if it repeats, has a condition, has expired and must be dropped, or
     * could be cancelled by a later record of the inbox.
     */
    public boolean needsTimer() {
        return dueMs > context.nowMs()
                || (context.isFromInbox() && (id != null || !options.tags().isEmpty()))
                || options.series() != null
                || condition != StoreCondition.ALWAYS
                || options.deadlineMs(dueMs) < context.nowMs();
    }

    private void refuseIds() {
        for (HeaderName name : NEEDING_ONE_SHARD) {
            HeaderValue header = headers.get(name);
            if (header != null) {
                throw header.misplaced(
                        "cannot be used in a topic that is spread over shards. Send the record to a topic that was created without the setting shards");
            }
        }
    }

    private void readCancel(HeaderValue header, RecordCursor record) {
        HeaderValue other = headers.anyExcept(header.name());
        if (other != null) {
            throw new InvalidRecordException("Header %s is on a record that cancels. Give the %s in %s alone."
                    .formatted(
                            other.name().text(),
                            header.name() == HeaderName.CANCEL ? "id" : "tag",
                            header.name().text()));
        }
        cancel = header.name();
        id = header.identifier();
        if (record.valueBytes() > 0) {
            throw header.misplaced(
                    "is on a record that has a value, which would be lost. Send the cancel with a null or empty one");
        }
    }

    private void readSchedule(RecordCursor record, @Nullable HeaderValue time, HeaderValue scheduleHeader) {
        if (schedules == null) {
            schedules = new ScheduleHeaders(headers, context);
        }
        ZoneId zone = schedules.zone();
        OptionalLong startMs = OptionalLong.empty();
        if (time != null) {
            startMs = OptionalLong.of(dueMsOf(time, zone));
        } else if (!schedules.hasRule()) {
            startMs = OptionalLong.of(defaultDueMs(scheduleHeader));
        }
        ScheduleHeaders.Result result = schedules.read(record, startMs, zone);
        dueMs = result.dueMs();
        options = result.options();
        condition = result.condition();
        if (options.series() != null) {
            queue = context.rules().freeFormQueue();
        }
    }

    /** Applies the topic's default delay. Without one, it refuses the header that needs a time. */
    private long defaultDueMs(@Nullable HeaderValue needsTime) {
        if (context.defaultDelayMs() <= 0 && needsTime != null) {
            throw needsTime.misplaced("is on a record with no time. Add x-delay, x-deliver-at or x-delay-level");
        }
        if (context.defaultDelayMs() > context.maxDelayMs()) {
            throw new InvalidRecordException(
                    "The topic's delay.default.ms is above the broker's delay.max.ms. Lower it.");
        }
        return context.nowMs() + context.defaultDelayMs();
    }

    private long dueMsOf(HeaderValue time, @Nullable ZoneId zone) {
        if (time.name() == HeaderName.DELIVER_AT) {
            long instantMs = time.instantMs(zone);
            context.checkWait(time, instantMs - context.nowMs());
            return instantMs;
        }
        long delayMs = time.amount();
        if (time.name() == HeaderName.LEVEL && delayMs > 0) {
            queue = (int) Math.min(delayMs, context.rules().levelsMs().size()) - 1;
            delayMs = context.rules().levelsMs().get(queue);
        }
        context.checkWait(time, delayMs);
        return context.nowMs() + Math.max(delayMs, 0);
    }
}
