package io.tarry.scheduler.header;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;

/** Cleans up the ids of delayed records, so that an id matches however a client has padded or quoted it. */
public final class TimerIds {
    /**
     * Leaves room for quotes and spaces around the longest id. A longer value is returned unchanged, and the caller
     * refuses it.
     */
    private static final int MAX_PADDED_BYTES = 2 * DelayHeaders.MAX_ID_BYTES;

    private TimerIds() {}

    /**
     * Returns a view of a textual id without the spaces and JSON quotes around it. A binary id, such as the bytes of a
     * UUID, is returned unchanged even if it happens to start with a space or a quote.
     */
    public static ByteBuffer normalise(ByteBuffer id) {
        int last = id.limit() - 1;
        boolean padded = last >= 0 && (isSpace(id.get(0)) || id.get(0) == '"' || isSpace(id.get(last)));
        if (!padded || id.limit() > MAX_PADDED_BYTES || !isText(id)) {
            return id;
        }
        ByteBuffer text = strip(id);
        boolean quoted = text.limit() >= 2 && text.get(0) == '"' && text.get(text.limit() - 1) == '"';
        return quoted ? strip(text.slice(1, text.limit() - 2)) : text;
    }

    private static ByteBuffer strip(ByteBuffer text) {
        int from = 0;
        int end = text.limit();
        while (from < end && isSpace(text.get(from))) {
            from++;
        }
        while (end > from && isSpace(text.get(end - 1))) {
            end--;
        }
        return text.slice(from, end - from);
    }

    private static boolean isSpace(byte character) {
        return character == ' ';
    }

    private static boolean isText(ByteBuffer id) {
        try {
            return UTF_8.newDecoder().decode(id.duplicate()).chars().noneMatch(Character::isISOControl);
        } catch (CharacterCodingException e) {
            return false;
        }
    }
}
