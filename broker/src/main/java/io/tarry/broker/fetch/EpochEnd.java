package io.tarry.broker.fetch;

/** A leader epoch, and the offset after its last record. */
public record EpochEnd(int leaderEpoch, long endOffset) {
    static final EpochEnd UNKNOWN = new EpochEnd(-1, -1);
}
