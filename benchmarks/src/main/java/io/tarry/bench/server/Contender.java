package io.tarry.bench.server;

/** A server that the benchmarks measure. */
public enum Contender {
    KAFKA,
    TARRY,
    /** See {@link FloorServer}. */
    FLOOR
}
