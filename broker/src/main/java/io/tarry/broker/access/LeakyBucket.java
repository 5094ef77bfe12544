package io.tarry.broker.access;

/** A leaky bucket of bytes. What overflows is not refused, but has to be waited off. Thread-safe. */
final class LeakyBucket {
    private double levelBytes;
    private long lastChargeNs;

    /** Returns the milliseconds until the bucket no longer overflows. */
    synchronized int charge(long bytes, long bytesPerSecond, int burstSeconds, long nowNs) {
        double leakedBytes = Math.max(nowNs - lastChargeNs, 0) / 1e9 * bytesPerSecond;
        levelBytes = Math.max(levelBytes - leakedBytes, 0) + bytes;
        lastChargeNs = nowNs;
        return (int) Math.max(1000 * (levelBytes / bytesPerSecond - burstSeconds), 0);
    }
}
