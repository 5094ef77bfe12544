package io.tarry.scheduler.header;

import io.tarry.store.record.RecordCursor;
import org.jspecify.annotations.Nullable;

/**
 * Looks through the header names of one batch, for instructions to the broker and for near misses. A near miss is a plain
 * header whose name suggests that its sender meant an instruction, such as {@code x_delay} or {@code x-deliverAt}.
 *
 * <p>Every record with headers passes through here, so an ordinary name is dismissed at its first letters, and nothing is
 * allocated for it.
 */
public final class HeaderNameScan {
    private static final int NO_MATCH = -1;

    private boolean hasInstruction;
    private int nearMisses;
    private @Nullable String firstNearMiss;

    public void add(RecordCursor record) {
        boolean missed = false;
        for (record.rewindHeaders(); record.nextHeader(); ) {
            int afterPrefix = skipLetters(record, 0, "xdel");
            if (afterPrefix == NO_MATCH) {
                continue;
            }
            HeaderName name = HeaderName.of(record);
            hasInstruction |= name.isInstruction();
            if (name == HeaderName.PLAIN && isNearMiss(record, afterPrefix)) {
                missed = true;
                if (firstNearMiss == null) {
                    firstNearMiss = Printable.of(record.buffer(), record.headerNameAt(), record.headerNameBytes());
                }
            }
        }
        nearMisses += missed ? 1 : 0;
    }

    /** Whether any record has a header that {@link DelayHeaders#read} would act on or refuse. */
    public boolean hasInstruction() {
        return hasInstruction;
    }

    /** How many records have a near miss. */
    public int nearMisses() {
        return nearMisses;
    }

    /** The name of the first near miss, made safe for a log, or null if there is none. */
    public @Nullable String firstNearMiss() {
        return firstNearMiss;
    }

    /** Other software has headers of its own that go on with "delayed", "delivered" and "delivery". */
    private static boolean isNearMiss(RecordCursor header, int afterPrefix) {
        int afterWord = Math.max(skipLetters(header, afterPrefix, "ay"), skipLetters(header, afterPrefix, "iver"));
        return afterWord != NO_MATCH
                && skipLetters(header, afterWord, "ed") == NO_MATCH
                && skipLetters(header, afterWord, "y") == NO_MATCH;
    }

    /** Returns the index in the name after these letters, which may be in any case and have other characters between them. */
    private static int skipLetters(RecordCursor header, int from, String lowerCase) {
        int matched = 0;
        for (int index = from; index < header.headerNameBytes(); index++) {
            int letter = header.buffer().get(header.headerNameAt() + index) | ('a' - 'A');
            if (letter == lowerCase.charAt(matched)) {
                if (++matched == lowerCase.length()) {
                    return index + 1;
                }
            } else if (letter >= 'a' && letter <= 'z') {
                break;
            }
        }
        return NO_MATCH;
    }
}
