package io.tarry.store.env;

/** What a broker needs from the machine. */
public record Environment(Clock clock, Disk disk, Runner runner) {
    /** The real clock, the real file system and real threads. */
    public static Environment system() {
        return new Environment(new SystemClock(), new LocalDisk(), new ThreadRunner());
    }
}
