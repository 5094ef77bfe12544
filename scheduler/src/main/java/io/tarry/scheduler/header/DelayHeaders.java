package io.tarry.scheduler.header;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tarry.store.record.RecordCursor;
import java.nio.ByteBuffer;
import org.apache.kafka.common.InvalidRecordException;

/** Reads when the records of one batch are due. Allocates nothing for a record that repeats the one before, or gives digits. */
public final class DelayHeaders {
    /** 1973. An instant before it is in seconds, or was never set. */
    private static final long MIN_INSTANT_MS = 100_000_000_000L;

    private static final int MAX_VALUE_BYTES = 128;
    private static final int MAX_QUICK_DIGITS = 18;

    private final DelayRules rules;
    private final long nowMs;

    private ByteBuffer buffer = ByteBuffer.allocate(0);
    private HeaderName name = HeaderName.PLAIN;
    private int nameAt;
    private int nameBytes;
    private int valueAt;
    private int valueBytes;

    // The last value that had to be parsed as text, and what it came to.
    private HeaderName parsedName = HeaderName.PLAIN;
    private int parsedAt;
    private int parsedBytes;
    private long parsedNumber;

    private long dueMs;
    private int queue;

    public DelayHeaders(DelayRules rules, long nowMs) {
        this.rules = rules;
        this.nowMs = nowMs;
    }

    /** Whether the record has any header that {@link #read} would act on or refuse. */
    public static boolean hasInstruction(RecordCursor record) {
        for (record.rewindHeaders(); record.nextHeader(); ) {
            if (HeaderName.of(record).isInstruction()) {
                return true;
            }
        }
        return false;
    }

    /**
     * Returns whether the record carries a time, which is then {@link #dueMs}.
     *
     * @throws InvalidRecordException if the time could be misread
     */
    public boolean read(RecordCursor record) {
        if (!findTime(record)) {
            return false;
        }
        try {
            resolve(number());
        } catch (IllegalArgumentException e) {
            String value = valueBytes < 0 ? "null" : "'" + Printable.of(buffer, valueAt, valueBytes) + "'";
            throw new InvalidRecordException(
                    "Header %s: the value %s %s. %s".formatted(nameAsSent(), value, e.getMessage(), acceptedForms()));
        }
        return true;
    }

    public long dueMs() {
        return dueMs;
    }

    /** The queue of the schedule topic for this time. */
    public int queue() {
        return queue;
    }

    private boolean findTime(RecordCursor record) {
        buffer = record.buffer();
        name = HeaderName.PLAIN;
        for (record.rewindHeaders(); record.nextHeader(); ) {
            HeaderName found = HeaderName.of(record);
            switch (found) {
                case DELAY, DELIVER_AT, LEVEL -> {
                    if (name != HeaderName.PLAIN && name != found) {
                        throw refusal(
                                record, "conflicts with " + nameAsSent() + " on the same record. Set only one time");
                    }
                    name = found;
                    nameAt = record.headerNameAt();
                    nameBytes = record.headerNameBytes();
                    valueAt = record.headerValueAt();
                    valueBytes = record.headerValueBytes();
                }
                case ID, CANCEL ->
                    throw refusal(
                            record,
                            "is reserved: this version of Tarry cannot name or cancel a delayed record. Remove it");
                case MISSPELLED ->
                    throw refusal(
                            record, "is not a delay header. Use x-delay, x-deliver-at or x-delay-level, or rename it");
                default -> {}
            }
        }
        return name != HeaderName.PLAIN;
    }

    private static InvalidRecordException refusal(RecordCursor header, String problem) {
        return new InvalidRecordException("Header %s with the value '%s' %s."
                .formatted(
                        Printable.of(header.buffer(), header.headerNameAt(), header.headerNameBytes()),
                        Printable.of(header.buffer(), header.headerValueAt(), Math.max(header.headerValueBytes(), 0)),
                        problem));
    }

    /** The value as a delay, an instant or a level. */
    private long number() {
        if (valueBytes <= 0 || valueBytes > MAX_VALUE_BYTES) {
            throw new IllegalArgumentException(
                    valueBytes <= 0 ? "is empty" : "is longer than " + MAX_VALUE_BYTES + " bytes");
        }
        if (valueBytes == Long.BYTES && buffer.get(valueAt) == 0) {
            return buffer.getLong(valueAt);
        }
        long digits = plainDigits();
        if (digits >= 0) {
            return digits;
        }
        if (!repeatsParsedValue()) {
            String text =
                    unquoted(UTF_8.decode(buffer.slice(valueAt, valueBytes)).toString());
            parsedNumber = switch (name) {
                case DELAY -> TimeSyntax.delayMs(text);
                case DELIVER_AT -> TimeSyntax.instantMs(text);
                default -> TimeSyntax.integer(text);
            };
            parsedName = name;
            parsedAt = valueAt;
            parsedBytes = valueBytes;
        }
        return parsedNumber;
    }

    /** Returns -1 unless the value is a few digits and nothing else. */
    private long plainDigits() {
        long number = 0;
        for (int i = 0; i < valueBytes; i++) {
            int digit = buffer.get(valueAt + i) - '0';
            if (digit < 0 || digit > 9 || i == MAX_QUICK_DIGITS) {
                return -1;
            }
            number = number * 10 + digit;
        }
        return number;
    }

    private boolean repeatsParsedValue() {
        boolean same = name == parsedName && valueBytes == parsedBytes;
        for (int i = 0; same && i < valueBytes; i++) {
            same = buffer.get(valueAt + i) == buffer.get(parsedAt + i);
        }
        return same;
    }

    private static String unquoted(String value) {
        String text = value.strip();
        boolean quoted = text.length() >= 2 && text.startsWith("\"") && text.endsWith("\"");
        return quoted ? text.substring(1, text.length() - 1).strip() : text;
    }

    private void resolve(long number) {
        queue = rules.freeFormQueue();
        long delayMs = number;
        if (name == HeaderName.DELIVER_AT) {
            if (number < MIN_INSTANT_MS) {
                throw new IllegalArgumentException("is before 1973, so it is in seconds or was never set");
            }
            delayMs = number - nowMs;
        } else if (name == HeaderName.LEVEL && number > 0) {
            queue = (int) Math.min(number, rules.levelsMs().size()) - 1;
            delayMs = rules.levelsMs().get(queue);
        }
        if (delayMs > Math.min(rules.maxDelayMs(), Long.MAX_VALUE - nowMs)) {
            throw new IllegalArgumentException(
                    "is further off than the broker's delay.max.ms of " + rules.maxDelayMs());
        }
        dueMs = name == HeaderName.DELIVER_AT ? number : nowMs + Math.max(delayMs, 0);
    }

    private String nameAsSent() {
        return Printable.of(buffer, nameAt, nameBytes);
    }

    private String acceptedForms() {
        return switch (name) {
            case DELAY -> "Give milliseconds (1500) or a duration (30s, 1.5h, 1h30m, 7d, PT30S).";
            case DELIVER_AT -> "Give epoch milliseconds (1798200000000) or a time with a zone (2027-01-05T09:00:00Z).";
            default -> "Give a level from 1 to " + rules.levelsMs().size() + ".";
        };
    }
}
