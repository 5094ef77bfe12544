package io.tarry.coordinator.share.state;

/**
 * The backlog of a share group.
 *
 * @param lag the number of unfinished offsets
 * @param waitingRetries how many of those offsets are backing off
 */
public record ShareLag(long lag, long waitingRetries) {
    public ShareLag plus(ShareLag other) {
        return new ShareLag(lag + other.lag, waitingRetries + other.waitingRetries);
    }
}
