package io.tarry.broker.topic;

import io.tarry.broker.cluster.ShardDirectory;
import io.tarry.broker.cluster.ShardLayout;
import io.tarry.broker.config.BrokerConfig;
import io.tarry.broker.config.TopicSettings;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.common.errors.InvalidConfigurationException;

/** Chooses the shards of new topics and partitions. Its methods run on the writer thread of shard 0. */
record TopicPlacer(Topics topics, TopicSettings settings, ShardDirectory directory, PartitionAdmin partitions) {
    /** Chooses the shards with the fewest partitions, among those that have a leader. */
    Placement place(TopicCreation request) {
        int wanted = TopicSettings.shardsOf(request.settings());
        List<Integer> usable = usableShards();
        if (wanted > usable.size()) {
            throw new InvalidConfigurationException(
                    "The topic asks for %d shards, and the cluster has %d that are working. Lower its setting %s, or raise %s."
                            .formatted(wanted, usable.size(), TopicSettings.SHARDS, BrokerConfig.CLUSTER_SHARDS));
        }
        if (settings.mayBeFedByInbox(request.name(), request.settings())) {
            if (wanted > 1) {
                throw new InvalidConfigurationException(
                        "The relay's inbox feeds this topic, so it must be on shard 0. Remove its setting "
                                + TopicSettings.SHARDS + ".");
            }
            usable = List.of(0);
        }
        Map<Integer, List<Integer>> assigned = request.replicas();
        if (!assigned.isEmpty()) {
            return new Placement(shardsWithReplicas(assigned, wanted, usable));
        }
        return new Placement(usable.subList(0, wanted));
    }

    /** Finds, for each turn of the placement, a shard whose nodes are the ones that the request assigns. */
    private List<Integer> shardsWithReplicas(Map<Integer, List<Integer>> assigned, int wanted, List<Integer> usable) {
        var chosen = new ArrayList<Integer>();
        for (int turn = 0; turn < wanted; turn++) {
            List<Integer> nodes = assigned.get(turn);
            List<Integer> free =
                    usable.stream().filter(shard -> !chosen.contains(shard)).toList();
            chosen.add(free.stream()
                    .filter(shard -> nodes == null || partitions.areReplicasOf(shard, nodes))
                    .findFirst()
                    .orElse(free.get(0)));
        }
        assigned.forEach((index, nodes) -> partitions.checkReplicas(chosen.get(index % wanted), nodes));
        return List.copyOf(chosen);
    }

    /** Returns the shards that can take a topic, the least loaded first. Shard 0 loses a tie, because it also coordinates. */
    private List<Integer> usableShards() {
        return foundedShards()
                .filter(shard -> shard == 0 || directory.leaderOf(shard).isPresent())
                .sorted(Comparator.comparingLong(topics.appended()::partitionCountOn)
                        .thenComparing(shard -> shard == 0))
                .toList();
    }

    private Stream<Integer> foundedShards() {
        ShardLayout layout = directory.layout();
        return IntStream.range(0, layout.shardCount())
                .filter(shard -> layout.shards().get(shard).isFounded())
                .boxed();
    }

    /**
     * Gives a dead-letter topic a partition on every shard that has none. A dead letter is written exactly once because it shares a frame with
     * the end of its record, so it must stay on that record's shard.
     */
    TopicDefinition withDeadLetterPartitions(TopicDefinition topic) {
        if (!directory.isSharded() || !settings.policyOf(topic.settings()).takesDeadLetters()) {
            return topic;
        }
        List<Integer> inUse = topic.shards();
        List<Integer> missing =
                foundedShards().filter(shard -> !inUse.contains(shard)).toList();
        if (!missing.isEmpty() && topic.partitionCount() + missing.size() > TopicDefinition.MAX_PLACEMENT_LENGTH) {
            throw new InvalidConfigurationException(
                    "With several shards, a dead-letter topic may have %d partitions, and %s has too many. Use another topic."
                            .formatted(TopicDefinition.MAX_PLACEMENT_LENGTH, topic.name()));
        }
        return missing.isEmpty() ? topic : topic.withPartitionsOn(missing);
    }
}
