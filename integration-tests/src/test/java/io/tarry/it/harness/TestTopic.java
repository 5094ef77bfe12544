package io.tarry.it.harness;

import java.util.List;
import java.util.stream.IntStream;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;

/** A topic's name and id. Older request versions use the name, and newer ones the id. */
public record TestTopic(String name, Uuid id, int partitionCount) {
    public TopicPartition partition(int index) {
        return new TopicPartition(name, index);
    }

    public List<TopicPartition> partitions() {
        return IntStream.range(0, partitionCount).mapToObj(this::partition).toList();
    }
}
