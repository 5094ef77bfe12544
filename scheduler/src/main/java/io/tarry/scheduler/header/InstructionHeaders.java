package io.tarry.scheduler.header;

import io.tarry.store.record.RecordCursor;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.common.InvalidRecordException;
import org.jspecify.annotations.Nullable;

/** Finds the headers of one record that are instructions to the broker, and refuses those that exclude each other. It is reused for a batch. */
@SuppressWarnings("EnumOrdinal")
final class InstructionHeaders {
    private static final int NAMES = HeaderName.values().length;

    /** The headers that a log at any feature level accepts. */
    private static final int BASIC = bit(HeaderName.DELAY)
            | bit(HeaderName.DELIVER_AT)
            | bit(HeaderName.LEVEL)
            | bit(HeaderName.ID)
            | bit(HeaderName.CANCEL);

    private final DelayRules rules;
    private final @Nullable HeaderValue[] values = new HeaderValue[NAMES];

    /** One bit for each name that the current record has. */
    private int present;

    private @Nullable HeaderValue timeOrCancel;
    private List<ByteBuffer> tags = List.of();

    InstructionHeaders(DelayRules rules) {
        this.rules = rules;
    }

    private static int bit(HeaderName name) {
        return 1 << name.ordinal();
    }

    /** Moves on to a record, or throws {@link InvalidRecordException}. */
    void scan(RecordCursor record) {
        present = 0;
        timeOrCancel = null;
        tags = List.of();
        for (record.rewindHeaders(); record.nextHeader(); ) {
            HeaderName name = HeaderName.of(record);
            if (name.isInstruction()) {
                add(valueOf(name).at(record));
            }
        }
    }

    private HeaderValue valueOf(HeaderName name) {
        HeaderValue value = values[name.ordinal()];
        if (value == null) {
            value = new HeaderValue(name, rules);
            values[name.ordinal()] = value;
        }
        return value;
    }

    private void add(HeaderValue value) {
        present |= bit(value.name());
        switch (value.name()) {
            case DELAY, DELIVER_AT, LEVEL, CANCEL, CANCEL_TAG -> {
                if (timeOrCancel != null && timeOrCancel.name() != value.name()) {
                    throw value.misplaced("conflicts with " + timeOrCancel.nameAsSent()
                            + " on the same record. Set only one time, or cancel");
                }
                timeOrCancel = value;
            }
            case TAG -> addTag(value);
            case MISSPELLED ->
                throw value.misplaced(
                        "is not a delay header. Use " + HeaderName.listOfInstructions() + ", or rename it");
            default -> {}
        }
    }

    private void addTag(HeaderValue value) {
        ByteBuffer tag = value.identifier();
        if (!tags.contains(tag)) {
            if (tags.size() == TimerOptions.MAX_TAGS) {
                throw value.misplaced("is one tag too many. A record may have " + TimerOptions.MAX_TAGS);
            }
            tags = tags.isEmpty() ? new ArrayList<>() : tags;
            tags.add(tag);
        }
    }

    /** Returns the record's last header of a name, or null if it has none. */
    @Nullable
    HeaderValue get(HeaderName name) {
        return (present & bit(name)) == 0 ? null : values[name.ordinal()];
    }

    /** Returns the one header that gives a delay, an instant or a level, or that cancels. */
    @Nullable
    HeaderValue timeOrCancel() {
        return timeOrCancel;
    }

    /** Returns the distinct tags, in the order of the headers. */
    List<ByteBuffer> tags() {
        return tags;
    }

    /** Returns any header that needs the feature level of schedules. */
    @Nullable
    HeaderValue anyForSchedules() {
        return anyOf(present & ~BASIC);
    }

    @Nullable
    HeaderValue anyExcept(HeaderName name) {
        return anyOf(present & ~bit(name));
    }

    private @Nullable HeaderValue anyOf(int bits) {
        return bits == 0 ? null : values[Integer.numberOfTrailingZeros(bits)];
    }
}
