package io.tarry.scheduler.header;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tarry.scheduler.rule.LocalTimes;
import io.tarry.store.record.RecordCursor;
import java.nio.ByteBuffer;
import java.time.ZoneId;
import org.apache.kafka.common.InvalidRecordException;
import org.jspecify.annotations.Nullable;

/**
 * The value that one kind of header has in the current record of a batch. It is reused for every record, and allocates nothing for a time that
 * is plain digits or the same as in the record before. Each method throws {@link InvalidRecordException} for a value that it cannot read.
 */
final class HeaderValue {

    /** About minus 9,000 years. Every big-endian long between this and zero starts with two bytes of 0xFF. */
    private static final long MIN_BINARY_DELAY_MS = -(1L << 48);

    private static final int MAX_QUICK_DIGITS = 18;

    private final HeaderName name;
    private final DelayRules rules;
    private ByteBuffer buffer = ByteBuffer.allocate(0);
    private int nameAt;
    private int nameBytes;
    private int valueAt;
    private int valueBytes;
    private boolean wasLocalTime;

    // These fields cache the last value that had to be parsed as text, and the number that it gave.
    private int parsedAt;
    private int parsedBytes;
    private long parsedNumber;

    HeaderValue(HeaderName name, DelayRules rules) {
        this.name = name;
        this.rules = rules;
    }

    /** Points this object at the cursor's current header. */
    HeaderValue at(RecordCursor header) {
        buffer = header.buffer();
        nameAt = header.headerNameAt();
        nameBytes = header.headerNameBytes();
        valueAt = header.headerValueAt();
        valueBytes = header.headerValueBytes();
        wasLocalTime = false;
        return this;
    }

    HeaderName name() {
        return name;
    }

    /** Reads a duration in milliseconds, or a level. */
    long amount() {
        return number(/* isInstant= */ false, null);
    }

    /** Reads an instant. With a zone, it may be a local time. */
    long instantMs(@Nullable ZoneId zone) {
        long instantMs = number(/* isInstant= */ true, zone);
        if (instantMs < TimeSyntax.MIN_INSTANT_MS) {
            throw invalid("is before 1973, so it is in seconds or was never set");
        }
        return instantMs;
    }

    /** Returns whether {@link #instantMs} needed its zone. */
    boolean wasLocalTime() {
        return wasLocalTime;
    }

    /** Returns the value without the spaces and quotes around it. */
    String text() {
        checkLength();
        String text = UTF_8.decode(buffer.slice(valueAt, valueBytes)).toString().strip();
        boolean quoted = text.length() >= 2 && text.startsWith("\"") && text.endsWith("\"");
        return quoted ? text.substring(1, text.length() - 1).strip() : text;
    }

    /** Reads an id or a tag, as a view of the batch's bytes. */
    ByteBuffer identifier() {
        ByteBuffer value = TimerIds.normalise(buffer.slice(valueAt, Math.max(valueBytes, 0)));
        if (value.limit() == 0 || value.limit() > DelayHeaders.MAX_ID_BYTES) {
            boolean isTag = name == HeaderName.TAG || name == HeaderName.CANCEL_TAG;
            throw new InvalidRecordException("Header %s: the value %s has %d bytes. %s has 1 to %d."
                    .formatted(
                            nameAsSent(),
                            quoted(),
                            value.limit(),
                            isTag ? "A tag" : "An id",
                            DelayHeaders.MAX_ID_BYTES));
        }
        return value;
    }

    /** Returns the refusal of a value that is wrong in itself. The problem continues "the value ...". */
    InvalidRecordException invalid(String problem) {
        return new InvalidRecordException(
                "Header %s: the value %s %s. %s".formatted(nameAsSent(), quoted(), problem, acceptedForms()));
    }

    /** Returns the refusal of a header that does not fit the rest of its record. */
    InvalidRecordException misplaced(String problem) {
        return new InvalidRecordException("Header %s with the value '%s' %s."
                .formatted(nameAsSent(), PrintableText.of(buffer, valueAt, Math.max(valueBytes, 0)), problem));
    }

    String nameAsSent() {
        return PrintableText.of(buffer, nameAt, nameBytes);
    }

    private String quoted() {
        return valueBytes < 0 ? "null" : "'" + PrintableText.of(buffer, valueAt, valueBytes) + "'";
    }

    private void checkLength() {
        if (valueBytes <= 0 || valueBytes > TimeSyntax.MAX_LENGTH) {
            throw invalid(valueBytes <= 0 ? "is empty" : "is longer than " + TimeSyntax.MAX_LENGTH + " bytes");
        }
    }

    private long number(boolean isInstant, @Nullable ZoneId zone) {
        checkLength();
        try {
            if (valueBytes == Long.BYTES && isBinaryNumber(buffer.getLong(valueAt))) {
                long number = buffer.getLong(valueAt);
                return isInstant ? CompactDates.checkInstant(number) : number;
            }
            long digits = plainDigits();
            if (digits >= 0) {
                return isInstant ? CompactDates.checkInstant(digits) : CompactDates.checkDelay(digits);
            }
            // A time that is read with a zone is not cached, because the next record may have another zone.
            return zone == null ? parsedText(isInstant) : timeIn(zone);
        } catch (IllegalArgumentException e) {
            throw invalid(String.valueOf(e.getMessage()));
        }
    }

    private long timeIn(ZoneId zone) {
        return TimeSyntax.instantMs(text(), local -> {
            wasLocalTime = true;
            return LocalTimes.toInstant(local, zone.getRules());
        });
    }

    private long parsedText(boolean isInstant) {
        if (!repeatsParsedValue()) {
            if (isInstant) {
                parsedNumber = TimeSyntax.instantMs(text());
            } else {
                parsedNumber = name == HeaderName.LEVEL ? TimeSyntax.level(text()) : TimeSyntax.delayMs(text());
            }
            parsedAt = valueAt;
            parsedBytes = valueBytes;
        }
        return parsedNumber;
    }

    /**
     * Returns whether eight bytes are a big-endian long rather than text. A set sign bit alone is not taken as a negative number. A
     * little-endian 5000, and text in other encodings, can start with that bit too, and would then be delivered at once.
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
        boolean same = valueBytes == parsedBytes;
        for (int i = 0; same && i < valueBytes; i++) {
            same = buffer.get(valueAt + i) == buffer.get(parsedAt + i);
        }
        return same;
    }

    private String acceptedForms() {
        return switch (name) {
            case DELIVER_AT, UNTIL ->
                "Give epoch milliseconds (1798200000000) or a time with a zone (2027-01-05T09:00:00Z).";
            case LEVEL -> "Give a level from 1 to " + rules.levelsMs().size() + ".";
            case CRON -> "Give five fields (0 9 * * MON-FRI), six with the seconds first, or a name such as @daily.";
            case ZONE -> "Give an IANA zone such as America/New_York.";
            case CONDITION -> "Give absent or pending.";
            default -> "Give milliseconds (1500) or a duration (30s, 1h30m, 7d, 30 minutes, 0:30:00, PT30S).";
        };
    }
}
