package io.tarry.protocol.net;

import java.util.Locale;

/** A client sent something that costs it its connection. The message says what, and the remedy if there is one. */
public final class BadInputException extends Exception {
    private final String kind;

    public BadInputException(String format, Object... arguments) {
        super(String.format(Locale.ROOT, format, arguments), null, false, false);
        kind = format;
    }

    /** The same for all faults of one kind, and never chosen by the client. */
    public String kind() {
        return kind;
    }
}
