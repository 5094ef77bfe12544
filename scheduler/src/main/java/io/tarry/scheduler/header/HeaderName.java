package io.tarry.scheduler.header;

import io.tarry.store.record.RecordCursor;
import java.util.EnumSet;
import java.util.List;

/** What a header's name means to the scheduler. Names match in any letter case. */
enum HeaderName {
    DELAY("x-delay"),
    DELIVER_AT("x-deliver-at"),
    LEVEL("x-delay-level"),
    ID("x-delay-id"),
    CANCEL("x-delay-cancel"),
    DELAYED_UNTIL("x-delayed-until"),
    DELAYED_TIMESTAMP("x-delayed-timestamp"),
    DELAYED_ID("x-delayed-id"),
    /** Looks like an instruction, but is none. A typo must not deliver at once. */
    MISSPELLED(""),
    PLAIN("");

    private static final List<HeaderName> NAMED = List.copyOf(EnumSet.range(DELAY, DELAYED_ID));
    private static final String COMMON_PREFIX = "x-del";

    private final String text;

    HeaderName(String text) {
        this.text = text;
    }

    String text() {
        return text;
    }

    /** Whether a producer is telling the broker something, rightly or wrongly. */
    boolean isInstruction() {
        return switch (this) {
            case DELAY, DELIVER_AT, LEVEL, ID, CANCEL, MISSPELLED -> true;
            case DELAYED_UNTIL, DELAYED_TIMESTAMP, DELAYED_ID, PLAIN -> false;
        };
    }

    /** Classifies the cursor's current header. */
    static HeaderName of(RecordCursor header) {
        if (!matches(header, COMMON_PREFIX, 0)) {
            return PLAIN;
        }
        for (int i = 0; i < NAMED.size(); i++) {
            HeaderName name = NAMED.get(i);
            if (header.headerNameBytes() == name.text.length() && matches(header, name.text, COMMON_PREFIX.length())) {
                return name;
            }
        }
        return matches(header, "x-delay-", 0) || matches(header, "x-deliver-", 0) ? MISSPELLED : PLAIN;
    }

    /** Whether the header's name starts with the text. The characters before {@code from} are known to match. */
    private static boolean matches(RecordCursor header, String lowerCase, int from) {
        if (header.headerNameBytes() < lowerCase.length()) {
            return false;
        }
        for (int i = from; i < lowerCase.length(); i++) {
            int letter = header.buffer().get(header.headerNameAt() + i);
            if ((letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter) != lowerCase.charAt(i)) {
                return false;
            }
        }
        return true;
    }
}
