package io.tarry.broker.topic;

import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The shards that a topic's partitions are on. They take turns: partition {@code i} is on the shard at index {@code i} modulo their number. A
 * partition never changes its shard, because its leader epochs and its timers belong to that shard's log.
 */
public record Placement(List<Integer> shards) {
    /** The placement of every topic in a cluster with one shard. */
    public static final Placement FIRST_SHARD = on(0);

    public static Placement on(int shard) {
        return new Placement(List.of(shard));
    }

    static Placement parse(String text) {
        return new Placement(
                Stream.of(text.split(",", -1)).map(Integer::valueOf).toList());
    }

    public int shardOf(int partition) {
        return shards.get(partition % shards.size());
    }

    /** Returns whether the topic is, or may grow to be, on several shards. */
    public boolean isSpread() {
        return shards.size() > 1;
    }

    /** Returns the shards that have one of a topic's partitions, in ascending order. */
    public List<Integer> shardsInUse(int partitionCount) {
        return shards.stream().limit(partitionCount).distinct().sorted().toList();
    }

    /** Returns the placement in which the existing partitions stay where they are, and the next ones are on the given shards. */
    Placement followedBy(int partitionCount, List<Integer> nextShards) {
        return new Placement(
                Stream.concat(IntStream.range(0, partitionCount).mapToObj(this::shardOf), nextShards.stream())
                        .toList());
    }

    @Override
    public String toString() {
        return shards.stream().map(String::valueOf).collect(Collectors.joining(","));
    }
}
