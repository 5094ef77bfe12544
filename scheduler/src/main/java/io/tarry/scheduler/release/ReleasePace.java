package io.tarry.scheduler.release;

/** Spaces out the releases of a topic that has {@code delay.release.max.per.second}. Owned by the release thread. */
final class ReleasePace {
    /** A release that is late by up to this long is made up for. After a longer gap the pace starts afresh, so a pause never causes a burst. */
    private static final long CATCH_UP_MS = 50;

    private static final long SECOND_MS = 1000;

    private final long maxPerSecond;
    private long startMs;
    private long releasedSinceStart;

    ReleasePace(long maxPerSecond) {
        this.maxPerSecond = maxPerSecond;
    }

    boolean allows(long nowMs) {
        if (nextMs() < nowMs - CATCH_UP_MS
                || nextMs() > nowMs + SECOND_MS) { // The second case is a clock that has stepped back.
            startMs = nowMs;
            releasedSinceStart = 0;
        }
        return nextMs() <= nowMs;
    }

    void noteRelease() {
        releasedSinceStart++;
    }

    /** Returns when the next record may be released. */
    long nextMs() {
        return startMs + releasedSinceStart * SECOND_MS / maxPerSecond;
    }
}
