package io.tarry.protocol.listener;

import java.io.IOException;
import java.net.UnknownHostException;

/** A listener could not be bound. The message is one line for the operator, with the cause and the remedy. */
public final class ListenException extends IOException {
    ListenException(Listener listener, IOException cause) {
        super("Cannot listen on " + listener.address() + ": " + explain(cause), cause);
    }

    /** Matches on the operating system's message, because nothing else distinguishes these cases. */
    private static String explain(IOException cause) {
        String message = String.valueOf(cause.getMessage());
        if (cause instanceof UnknownHostException) {
            return "the host name is unknown. Correct it in the listeners setting.";
        } else if (message.contains("in use")) {
            return "the port is already in use. Stop the program that has it, or choose another port.";
        } else if (message.contains("assign requested address")) {
            return "this machine has no such address. Listen on 0.0.0.0, and put that one in advertised.listeners.";
        } else if (message.contains("Permission denied")) {
            return "permission denied. Choose a port above 1023.";
        }
        return message + ". Check the listeners setting.";
    }
}
