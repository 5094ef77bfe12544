package io.tarry.store.command;

/** The reason why the writer refused a command without deciding it. */
public enum WriteRefusal {
    TOO_LARGE(
            "The write is larger than a segment of the log. Send less at once, or use a data folder with a larger log.segment.bytes."),
    DISK_FULL("The broker's disk is full. Writes resume when space is freed."),
    STALLED("The broker's disk is not responding. Writes resume when it does."),
    NOT_LEADER("This node does not lead its cluster. Ask the one that does, which 'tarry cluster status' names."),
    FAILED("The broker could not process the write, and has changed nothing. Its log has the cause."),
    STOPPED("The broker is stopping. Retry when it is back.");

    private final String message;

    WriteRefusal(String message) {
        this.message = message;
    }

    /** The error message for a client, with the cause and the remedy. */
    public String message() {
        return message;
    }
}
