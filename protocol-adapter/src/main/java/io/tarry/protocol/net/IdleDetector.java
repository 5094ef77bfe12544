package io.tarry.protocol.net;

/**
 * Detects a connection that is idle, or that has stalled while it uses shared memory. It measures time by counting
 * periodic checks, so that reads and writes never have to read a clock. Owned by the connection's event loop.
 */
public final class IdleDetector {
    /** Fewer bytes than this do not count as progress, so that a slow trickle cannot tie up shared memory. */
    private static final long PROGRESS_BYTES = 64 * 1024;

    private static final int CHECKS_PER_LIMIT = 4;

    private final long maxIdleMs;
    private final long maxStallMs;
    private boolean active = true;
    private long progressBytes;
    private long idleMs;
    private long stalledMs;

    /** What a check found. */
    public enum Status {
        HEALTHY,
        IDLE,
        STALLED
    }

    public IdleDetector(long maxIdleMs, long maxStallMs) {
        this.maxIdleMs = maxIdleMs;
        this.maxStallMs = maxStallMs;
    }

    /** How often to call {@link #check}. */
    public long periodMs() {
        return Math.max(1, Math.min(maxIdleMs, maxStallMs) / CHECKS_PER_LIMIT);
    }

    public void moved(long bytes) {
        active |= bytes > 0;
        progressBytes += bytes;
    }

    public void startedRequest() {
        moved(PROGRESS_BYTES);
    }

    public Status check(boolean holdsSharedMemory) {
        idleMs = active ? 0 : idleMs + periodMs();
        active = false;
        if (holdsSharedMemory && progressBytes < PROGRESS_BYTES) {
            stalledMs += periodMs();
        } else {
            stalledMs = 0;
            progressBytes = 0;
        }
        if (stalledMs >= maxStallMs) {
            return Status.STALLED;
        }
        return idleMs >= maxIdleMs ? Status.IDLE : Status.HEALTHY;
    }
}
