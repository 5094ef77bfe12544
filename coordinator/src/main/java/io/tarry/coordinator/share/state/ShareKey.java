package io.tarry.coordinator.share.state;

import io.tarry.broker.topic.Partition;

/** Identifies a share partition: one topic partition as consumed by one share group. */
public record ShareKey(String groupId, int topicNumber, int index) {
    public static ShareKey of(String groupId, Partition partition) {
        return new ShareKey(groupId, partition.topic().number(), partition.index());
    }
}
