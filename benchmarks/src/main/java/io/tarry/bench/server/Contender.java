package io.tarry.bench.server;

/** A server that the benchmarks measure. */
public enum Contender {
    KAFKA,
    TARRY,
    /** The peer for timers. See {@link RocketMqProcess}. */
    ROCKETMQ,
    /** See {@link FloorServer}. */
    FLOOR
}
