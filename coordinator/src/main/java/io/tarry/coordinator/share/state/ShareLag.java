package io.tarry.coordinator.share.state;

/**
 * The backlog of a share group in one partition.
 *
 * @param lag the number of unfinished offsets
 * @param waitingRetries how many of those offsets are backing off
 */
public record ShareLag(long lag, long waitingRetries) {}
