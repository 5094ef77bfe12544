package io.tarry.coordinator.share.state;

import io.tarry.broker.topic.Partition;

/** Names one group's share of one partition. */
public record ShareKey(String groupId, int topicNumber, int index) {
    public static ShareKey of(String groupId, Partition partition) {
        return new ShareKey(groupId, partition.topic().number(), partition.index());
    }
}
