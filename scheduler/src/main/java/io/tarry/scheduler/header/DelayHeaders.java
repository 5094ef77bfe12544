package io.tarry.scheduler.header;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tarry.store.record.RecordCursor;
import java.nio.ByteBuffer;
import org.apache.kafka.common.InvalidRecordException;
import org.jspecify.annotations.Nullable;

/**
 * Reads the delay headers of one batch's records, one record at a time. It allocates nothing for a value that is plain
 * digits, or that is the same as in the record before.
 */
public final class DelayHeaders {
    /**
     * An instant in 1973. An earlier one is refused, because its sender has most likely given seconds or left it at
     * zero.
     */
    private static final long MIN_INSTANT_MS = 100_000_000_000L;

    /** About minus 9,000 years. Every big-endian long between this and zero starts with two bytes of 0xFF. */
    private static final long MIN_BINARY_DELAY_MS = -(1L << 48);

    public static final int MAX_ID_BYTES = 256;

    private static final int MAX_QUICK_DIGITS = 18;

    private final DelayRules rules;
    private final long defaultDelayMs;
    private final long nowMs;

    private ByteBuffer buffer = ByteBuffer.allocate(0);
    private HeaderName name = HeaderName.PLAIN;
    private int nameAt;
    private int nameBytes;
    private int valueAt;
    private int valueBytes;

    // These fields cache the last value that had to be parsed as text, and the number that it gave.
    private HeaderName parsedName = HeaderName.PLAIN;
    private int parsedAt;
    private int parsedBytes;
    private long parsedNumber;

    private long dueMs;
    private int queue;
    private @Nullable ByteBuffer id;

    /**
     * Starts to read one batch. If the default delay is above 0, it applies to each record that has no delay header.
     */
    public DelayHeaders(DelayRules rules, long defaultDelayMs, long nowMs) {
        this.defaultDelayMs = defaultDelayMs;
        this.rules = rules;
        this.nowMs = nowMs;
    }

    /**
     * Returns whether the record cancels an id. Such a record is never stored in its topic, so it needs no key even if
     * the topic is compacted.
     */
    public static boolean isCancel(RecordCursor record) {
        for (record.rewindHeaders(); record.nextHeader(); ) {
            if (HeaderName.of(record) == HeaderName.CANCEL) {
                return true;
            }
        }
        return false;
    }

    /**
     * Reads a record's headers, and returns whether the record is for the scheduler. If so, it either {@link #cancels}
     * an id or is due at {@link #dueMs}.
     *
     * @throws InvalidRecordException if a header is invalid or ambiguous
     */
    public boolean read(RecordCursor record) {
        findInstructions(record);
        if (cancels()) {
            readCancel(record);
            return true;
        }
        if (name == HeaderName.PLAIN) {
            return applyDefault();
        }
        try {
            resolve(number());
        } catch (IllegalArgumentException e) {
            String value = valueBytes < 0 ? "null" : "'" + PrintableText.of(buffer, valueAt, valueBytes) + "'";
            throw new InvalidRecordException(
                    "Header %s: the value %s %s. %s".formatted(nameAsSent(), value, e.getMessage(), acceptedForms()));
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
        return name == HeaderName.CANCEL;
    }

    /** Returns the id that the record has or cancels, as a view of the batch's bytes. */
    public @Nullable ByteBuffer id() {
        return id;
    }

    private void readCancel(RecordCursor record) {
        if (id != null) {
            throw new InvalidRecordException(
                    "Header x-delay-id is on a record that cancels. Give the id in x-delay-cancel alone.");
        }
        id = idAt(nameAt, nameBytes, valueAt, valueBytes);
        if (record.valueBytes() > 0) {
            throw new InvalidRecordException(
                    "Header %s with the value '%s' is on a record that has a value, which would be lost. Send the cancel with a null or empty one."
                            .formatted(nameAsSent(), PrintableText.of(buffer, valueAt, valueBytes)));
        }
    }

    private boolean applyDefault() {
        if (defaultDelayMs <= 0 && id != null) {
            throw new InvalidRecordException(
                    "Header x-delay-id with the value '%s' is on a record with no time. Add x-delay, x-deliver-at or x-delay-level."
                            .formatted(PrintableText.of(id, 0, id.limit())));
        }
        if (defaultDelayMs > Math.min(rules.maxDelayMs(), Long.MAX_VALUE - nowMs)) {
            throw new InvalidRecordException(
                    "The topic's delay.default.ms is above the broker's delay.max.ms. Lower it.");
        }
        queue = rules.freeFormQueue();
        dueMs = nowMs + defaultDelayMs;
        return defaultDelayMs > 0;
    }

    private ByteBuffer idAt(int headerAt, int headerBytes, int at, int bytes) {
        ByteBuffer value = TimerIds.normalise(buffer.slice(at, Math.max(bytes, 0)));
        if (value.limit() == 0 || value.limit() > MAX_ID_BYTES) {
            throw new InvalidRecordException("Header %s: the value %s has %d bytes. An id has 1 to %d."
                    .formatted(
                            PrintableText.of(buffer, headerAt, headerBytes),
                            bytes < 0 ? "null" : "'" + PrintableText.of(buffer, at, bytes) + "'",
                            value.limit(),
                            MAX_ID_BYTES));
        }
        return value;
    }

    private void findInstructions(RecordCursor record) {
        buffer = record.buffer();
        name = HeaderName.PLAIN;
        int idNameAt = -1;
        int idAt = 0;
        int idBytes = 0;
        for (record.rewindHeaders(); record.nextHeader(); ) {
            HeaderName found = HeaderName.of(record);
            switch (found) {
                case DELAY, DELIVER_AT, LEVEL, CANCEL -> {
                    if (name != HeaderName.PLAIN && name != found) {
                        throw refusal(
                                record,
                                "conflicts with " + nameAsSent() + " on the same record. Set only one time, or cancel");
                    }
                    name = found;
                    nameAt = record.headerNameAt();
                    nameBytes = record.headerNameBytes();
                    valueAt = record.headerValueAt();
                    valueBytes = record.headerValueBytes();
                }
                case ID -> {
                    idNameAt = record.headerNameAt();
                    idAt = record.headerValueAt();
                    idBytes = record.headerValueBytes();
                }
                case MISSPELLED ->
                    throw refusal(
                            record,
                            "is not a delay header. Use x-delay, x-deliver-at, x-delay-level, x-delay-id or x-delay-cancel, or rename it");
                default -> {}
            }
        }
        id = idNameAt < 0 ? null : idAt(idNameAt, HeaderName.ID.text().length(), idAt, idBytes);
    }

    private static InvalidRecordException refusal(RecordCursor header, String problem) {
        return new InvalidRecordException("Header %s with the value '%s' %s."
                .formatted(
                        PrintableText.of(header.buffer(), header.headerNameAt(), header.headerNameBytes()),
                        PrintableText.of(
                                header.buffer(), header.headerValueAt(), Math.max(header.headerValueBytes(), 0)),
                        problem));
    }

    /** Parses the header's value as a delay, an instant or a level, according to the header's name. */
    private long number() {
        if (valueBytes <= 0 || valueBytes > TimeSyntax.MAX_LENGTH) {
            throw new IllegalArgumentException(
                    valueBytes <= 0 ? "is empty" : "is longer than " + TimeSyntax.MAX_LENGTH + " bytes");
        }
        if (valueBytes == Long.BYTES && isBinaryNumber(buffer.getLong(valueAt))) {
            long number = buffer.getLong(valueAt);
            return name == HeaderName.DELIVER_AT ? CompactDates.checkInstant(number) : number;
        }
        long digits = plainDigits();
        if (digits >= 0) {
            return name == HeaderName.DELIVER_AT ? CompactDates.checkInstant(digits) : CompactDates.checkDelay(digits);
        }
        if (!repeatsParsedValue()) {
            String text =
                    unquoted(UTF_8.decode(buffer.slice(valueAt, valueBytes)).toString());
            parsedNumber = switch (name) {
                case DELAY -> TimeSyntax.delayMs(text);
                case DELIVER_AT -> TimeSyntax.instantMs(text);
                default -> TimeSyntax.level(text);
            };
            parsedName = name;
            parsedAt = valueAt;
            parsedBytes = valueBytes;
        }
        return parsedNumber;
    }

    /**
     * Returns whether eight bytes are a big-endian long rather than text. A set sign bit alone is not taken as a
     * negative number. A little-endian 5000, and text in other encodings, can start with that bit too, and would then
     * be delivered at once.
     */
    private static boolean isBinaryNumber(long bytes) {
        boolean startsWithZero = bytes >>> (Long.SIZE - Byte.SIZE) == 0;
        return startsWithZero || (bytes < 0 && bytes > MIN_BINARY_DELAY_MS) || bytes == Long.MIN_VALUE;
    }

    /** Returns the value if it consists of at most 18 digits and nothing else, and otherwise -1. */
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
        return PrintableText.of(buffer, nameAt, nameBytes);
    }

    private String acceptedForms() {
        return switch (name) {
            case DELAY -> "Give milliseconds (1500) or a duration (30s, 1h30m, 7d, 30 minutes, 0:30:00, PT30S).";
            case DELIVER_AT -> "Give epoch milliseconds (1798200000000) or a time with a zone (2027-01-05T09:00:00Z).";
            default -> "Give a level from 1 to " + rules.levelsMs().size() + ".";
        };
    }
}
