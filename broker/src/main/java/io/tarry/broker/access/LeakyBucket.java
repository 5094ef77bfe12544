package io.tarry.broker.access;

/**
 * A leaky bucket that measures a byte rate. Bytes that overflow the bucket are accepted, but the client must then wait
 * until they have drained. Thread-safe.
 */
final class LeakyBucket {
    private double levelBytes;
    private long lastChargeNs;

    /** Adds the bytes, and returns the milliseconds until the bucket stops overflowing. */
    synchronized int charge(long bytes, long bytesPerSecond, int burstSeconds, long nowNs) {
        double leakedBytes = Math.max(nowNs - lastChargeNs, 0) / 1e9 * bytesPerSecond;
        levelBytes = Math.max(levelBytes - leakedBytes, 0) + bytes;
        lastChargeNs = nowNs;
        return (int) Math.max(1000 * (levelBytes / bytesPerSecond - burstSeconds), 0);
    }
}
