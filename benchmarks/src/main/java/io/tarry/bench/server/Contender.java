package io.tarry.bench.server;

/** What a load is put on. */
public enum Contender {
    KAFKA,
    TARRY,
    /** See {@link FloorServer}. */
    FLOOR
}
