package io.tarry.broker.topic;

import java.util.List;
import java.util.Map;

/**
 * A request to create a topic.
 *
 * @param partitionCount -1 for the broker's default, or if replicas are assigned
 * @param replicationFactor -1 for the broker's default, or if replicas are assigned
 * @param replicas the nodes of each partition, by index, or empty to let the broker assign them
 */
public record TopicCreation(
        String name,
        int partitionCount,
        int replicationFactor,
        Map<Integer, List<Integer>> replicas,
        Map<String, String> settings) {
    public static final int DEFAULT = -1;

    public static TopicCreation withDefaults(String name) {
        return new TopicCreation(name, DEFAULT, DEFAULT, Map.of(), Map.of());
    }
}
