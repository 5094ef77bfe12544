package io.tarry.scheduler.header;

import io.tarry.store.record.RecordCursor;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.stream.Collectors;

/** What a header's name means to the scheduler. Names match in any letter case. */
enum HeaderName {
    DELAY("x-delay"),
    DELIVER_AT("x-deliver-at"),
    LEVEL("x-delay-level"),
    ID("x-delay-id"),
    CANCEL("x-delay-cancel"),
    CANCEL_TAG("x-delay-cancel-tag"),
    CRON("x-deliver-cron"),
    EVERY("x-deliver-every"),
    ZONE("x-deliver-zone"),
    UNTIL("x-deliver-until"),
    TAG("x-delay-tag"),
    CONDITION("x-delay-if"),
    EXPIRE("x-delay-expire"),
    SPREAD("x-delay-spread"),
    DELAYED_UNTIL("x-delayed-until"),
    DELAYED_TAG("x-delayed-tag"),
    DELAYED_TIMESTAMP("x-delayed-timestamp"),
    DELAYED_ID("x-delayed-id"),
    /**
     * A name that starts like a delay header but is not one. It is refused, because a typo must not cause a record to
     * be delivered at once.
     */
    MISSPELLED(""),
    PLAIN("");

    private static final HeaderName[] NAMED = EnumSet.range(DELAY, DELAYED_ID).toArray(HeaderName[]::new);

    /**
     * The bytes of "x-de", with which every name here starts. The next constant has the bits that put its three letters
     * in lower case.
     */
    private static final int COMMON_PREFIX = 'x' << 24 | '-' << 16 | 'd' << 8 | 'e';

    private static final int LOWER_CASE_BITS = 0x20_00_20_20;

    private final String text;

    HeaderName(String text) {
        this.text = text;
    }

    String text() {
        return text;
    }

    /**
     * Returns whether the header is an instruction from the producer to the broker, which includes a misspelled one.
     */
    boolean isInstruction() {
        return switch (this) {
            case DELAYED_UNTIL, DELAYED_TAG, DELAYED_TIMESTAMP, DELAYED_ID, PLAIN -> false;
            default -> true;
        };
    }

    /** Classifies the cursor's current header. */
    static HeaderName of(RecordCursor header) {
        int bytes = header.headerNameBytes();
        if (bytes < DELAY.text.length() || !startsWithCommonPrefix(header)) {
            return PLAIN;
        }
        for (HeaderName name : NAMED) {
            if (bytes == name.text.length() && matches(header, name.text)) {
                return name;
            }
        }
        return matches(header, "x-delay-") || matches(header, "x-deliver-") ? MISSPELLED : PLAIN;
    }

    /** Compares the first four bytes in one step, since this runs several times for each header of a delayed record. */
    private static boolean startsWithCommonPrefix(RecordCursor header) {
        return (header.buffer().getInt(header.headerNameAt()) | LOWER_CASE_BITS) == COMMON_PREFIX;
    }

    /**
     * Returns whether the header's name starts with the text, in any letter case. The caller has already matched the
     * common prefix.
     */
    private static boolean matches(RecordCursor header, String lowerCase) {
        if (header.headerNameBytes() < lowerCase.length()) {
            return false;
        }
        for (int i = Integer.BYTES; i < lowerCase.length(); i++) {
            int letter = header.buffer().get(header.headerNameAt() + i);
            if ((letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter) != lowerCase.charAt(i)) {
                return false;
            }
        }
        return true;
    }

    /** Lists the names that a producer may set, for an error message. */
    static String listOfInstructions() {
        return Arrays.stream(NAMED)
                .filter(HeaderName::isInstruction)
                .map(HeaderName::text)
                .collect(Collectors.joining(", "));
    }
}
