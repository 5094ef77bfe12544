package io.tarry.protocol.handler;

/**
 * Which requests of one connection may be in progress at the same time. Requests always start in order, and their
 * responses are sent in order.
 */
public enum Pipelining {
    /** Starts when all earlier requests are answered, and nothing starts until it is answered. */
    ALONE,
    /** Starts when all earlier requests are answered, but {@link #OVERLAPPING} ones may start while it waits. */
    OVERTAKABLE,
    /** Starts at once, unless an unanswered request runs {@link #ALONE}. */
    OVERLAPPING
}
