package io.tarry.coordinator.share;

import io.tarry.broker.topic.Partition;

/** Names one group's share of one partition. */
record ShareKey(String groupId, int topicNumber, int index) {
    static ShareKey of(String groupId, Partition partition) {
        return new ShareKey(groupId, partition.topic().number(), partition.index());
    }
}
