package io.tarry.relay.out;

import io.tarry.broker.positions.Transfer;
import io.tarry.broker.topic.Topic;
import io.tarry.store.log.format.QueueId;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;

/**
 * Lets one target at a time forward each topic. When a topic's {@code relay.topic} changes, the new target has to wait until the old one knows how
 * its last transfer ended, or it would start from the wrong offset. Thread-safe.
 */
final class SourceClaims {

    private final Map<Integer, String> targetByTopic = new ConcurrentHashMap<>();

    /** Starts with the claims of the transfers that an earlier leader has left open. */
    SourceClaims(Map<String, Transfer> openTransfers) {
        openTransfers.forEach((target, transfer) ->
                transfer.endOffsets().keySet().forEach(queue -> targetByTopic.put(queue.topic(), target)));
    }

    /** Returns whether the target has the claim. */
    boolean claim(Topic topic, String target) {
        return targetByTopic
                .computeIfAbsent(topic.number(), unclaimed -> target)
                .equals(target);
    }

    /** Gives up the claims for a transfer that the log now has as confirmed or as dropped, except those that the open transfer needs. */
    void release(String target, Transfer open) {
        Set<Integer> needed =
                open.endOffsets().keySet().stream().map(QueueId::topic).collect(Collectors.toSet());
        targetByTopic.entrySet().removeIf(claim -> claim.getValue().equals(target) && !needed.contains(claim.getKey()));
    }
}
