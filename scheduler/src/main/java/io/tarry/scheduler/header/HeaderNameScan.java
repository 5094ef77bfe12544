package io.tarry.scheduler.header;

import io.tarry.store.record.RecordCursor;
import org.jspecify.annotations.Nullable;

/**
 * Looks through the header names of one batch, for instructions to the broker and for near misses. A near miss is a
 * plain header whose name suggests that its sender meant an instruction, such as {@code x_delay} or
 * {@code x-deliverAt}.
 *
 * <p>Every record with headers passes through here, so an ordinary name is dismissed at its first letters, and nothing
 * is allocated for it.
 */
public final class HeaderNameScan {
    private static final int NO_MATCH = -1;

    private boolean hasInstruction;
    private int nearMisses;
    private @Nullable String firstNearMiss;

    public void add(RecordCursor record) {
        boolean missed = false;
        for (record.rewindHeaders(); record.nextHeader(); ) {
            if (!isPlainAtFirstSight(record)) {
                missed |= classify(record);
            }
        }
        if (missed) {
            nearMisses++;
        }
    }

    /** Classifies the cursor's current header, and returns whether it is a near miss. */
    private boolean classify(RecordCursor header) {
        HeaderName name = HeaderName.of(header);
        hasInstruction |= name.isInstruction();
        if (name != HeaderName.PLAIN || !isNearMiss(header)) {
            return false;
        }
        if (firstNearMiss == null) {
            firstNearMiss = PrintableText.of(header.buffer(), header.headerNameAt(), header.headerNameBytes());
        }
        return true;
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

    /**
     * Returns true for most names after a look at one or two bytes. Those names are too short, start with a letter
     * other than x, or have a third letter that no delay header or near miss has.
     */
    private static boolean isPlainAtFirstSight(RecordCursor header) {
        if (header.headerNameBytes() < "xdelay".length()) {
            return true;
        }
        int first = letterAt(header, 0);
        if (first != 'x') {
            return isLetter(first);
        }
        int third = letterAt(header, 2);
        return isLetter(third) && third != 'd' && third != 'e';
    }

    /**
     * Returns a byte of the name, in lower case if it is a letter. Any other byte gives a value that is not a letter.
     */
    private static int letterAt(RecordCursor header, int index) {
        return header.buffer().get(header.headerNameAt() + index) | ('a' - 'A');
    }

    private static boolean isLetter(int lowerCase) {
        return lowerCase >= 'a' && lowerCase <= 'z';
    }

    /**
     * Returns whether the name starts with "x-delay" or "x-deliver" in any spelling. Names that continue as "delayed",
     * "delivered" or "delivery" do not count, because other software uses those.
     */
    private static boolean isNearMiss(RecordCursor header) {
        int afterWord = Math.max(skipLetters(header, 0, "xdelay"), skipLetters(header, 0, "xdeliver"));
        return afterWord != NO_MATCH
                && skipLetters(header, afterWord, "ed") == NO_MATCH
                && skipLetters(header, afterWord, "y") == NO_MATCH;
    }

    /**
     * Matches these letters in the name, in any case and with any non-letters between them. Returns the index after the
     * last, or {@link #NO_MATCH}.
     */
    private static int skipLetters(RecordCursor header, int from, String lowerCase) {
        int matched = 0;
        for (int index = from; index < header.headerNameBytes(); index++) {
            int letter = letterAt(header, index);
            if (letter == lowerCase.charAt(matched)) {
                if (++matched == lowerCase.length()) {
                    return index + 1;
                }
            } else if (isLetter(letter)) {
                break;
            }
        }
        return NO_MATCH;
    }
}
