package io.tarry.protocol.net;

import java.util.Locale;

/**
 * A client sent something for which its connection is closed. The message says what, and gives the remedy if there is
 * one.
 */
public final class BadInputException extends Exception {
    private final String kind;

    public BadInputException(String format, Object... arguments) {
        super(String.format(Locale.ROOT, format, arguments), null, false, false);
        kind = format;
    }

    /** Identifies the kind of fault, for throttling log messages. It never contains text from the client. */
    public String kind() {
        return kind;
    }
}
