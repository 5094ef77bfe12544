package io.tarry.coordinator.share.state;

/**
 * What a share group has left to do.
 *
 * @param lag all unfinished offsets
 * @param waitingRetries those of them that are backing off
 */
public record ShareLag(long lag, long waitingRetries) {
    public ShareLag plus(ShareLag other) {
        return new ShareLag(lag + other.lag, waitingRetries + other.waitingRetries);
    }
}
