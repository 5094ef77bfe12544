package io.tarry.bench.client;

import java.util.List;
import java.util.stream.IntStream;
import org.apache.kafka.common.TopicPartition;

/** A topic that a benchmark has created. */
public record BenchTopic(String name, int partitions) {
    public List<TopicPartition> all() {
        return IntStream.range(0, partitions)
                .mapToObj(index -> new TopicPartition(name, index))
                .toList();
    }
}
