package io.tarry.it.groups;

import static io.tarry.it.harness.Clients.get;

import io.tarry.it.harness.Clients;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;

/** A group's committed offsets, as an operator reads and sets them. */
record Offsets(Clients clients, String group) {
    Map<TopicPartition, Long> all() {
        return get(clients.admin().listConsumerGroupOffsets(group).partitionsToOffsetAndMetadata()).entrySet().stream()
                .collect(Collectors.toMap(
                        Map.Entry::getKey, committed -> committed.getValue().offset()));
    }

    void set(TopicPartition partition, long offset) {
        get(clients.admin()
                .alterConsumerGroupOffsets(group, Map.of(partition, new OffsetAndMetadata(offset)))
                .all());
    }
}
