package io.tarry.broker.cluster;

import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;
import io.tarry.store.log.format.EntryKind;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The nodes of a cluster with several shards, and the nodes that each shard should be on. Shard 0's leader decides it. It says what is wanted: who
 * really leads or holds a shard is reported by the nodes, and is never logged. The body of a {@link EntryKind#SHARD_LAYOUT} entry is:
 *
 * <pre>
 * | version (8) | count (4) | { id (4) | address | rack | draining (1) } ... |
 * | count (4) | { founder (4) | epoch (4) | count (4) | { node (4) } ... } ... |
 * </pre>
 *
 * @param version rises with every change
 * @param nodes in order of id. There are none in a backup that has just been restored.
 * @param shards the assignment of each shard, by its number
 */
public record ShardLayout(long version, List<Host> nodes, List<Assignment> shards) {
    /** The layout of a single node, and of a cluster in which every node holds the one shard. */
    public static final ShardLayout ONE_SHARD = new ShardLayout(0, List.of(), List.of(Assignment.NONE));

    public static final int REPLICAS = 3;
    public static final int MAX_SHARDS = 256;
    public static final int MAX_NODES = 128;

    /**
     * One node.
     *
     * @param address its cluster port, as {@code host:port}
     * @param rack empty if it has none
     * @param isDraining whether it is being removed, and so gets no replica
     */
    public record Host(int id, String address, String rack, boolean isDraining) {
        public static Host read(Decoder in) {
            return new Host(in.getInt(), in.getString(), in.getString(), in.getByte() != 0);
        }

        public Encoder write(Encoder out) {
            return out.putInt(id).putString(address).putString(rack).putByte(isDraining ? 1 : 0);
        }
    }

    /**
     * Where one shard should be.
     *
     * @param replicas the ids of its nodes, with the preferred leader first
     * @param founderId the node that creates its log, or {@link #FOUNDED} once enough nodes have that log
     * @param handOverThroughEpoch a leader in this epoch or an earlier one hands over to the preferred leader
     */
    public record Assignment(List<Integer> replicas, int founderId, int handOverThroughEpoch) {
        public static final int FOUNDED = -1;
        public static final Assignment NONE = new Assignment(List.of(), FOUNDED, -1);

        public boolean isFounded() {
            return founderId == FOUNDED;
        }

        /** A shard that has yet to be founded gets another founder if it moves away from the first. */
        public Assignment on(List<Integer> nodeIds) {
            return new Assignment(
                    List.copyOf(nodeIds),
                    isFounded() || nodeIds.contains(founderId) ? founderId : nodeIds.get(0),
                    handOverThroughEpoch);
        }
    }

    public int shardCount() {
        return shards.size();
    }

    public boolean isSharded() {
        return shards.size() > 1;
    }

    /** Returns false while every node is a replica of shard 0, as it is before the second shard is made and just after a restore. */
    public boolean isAssigned() {
        return !nodes.isEmpty();
    }

    public Optional<Host> node(int id) {
        return nodes.stream().filter(node -> node.id() == id).findAny();
    }

    /** Returns the numbers of the shards that a node should hold. */
    public List<Integer> shardsOn(int nodeId) {
        return IntStream.range(0, shards.size())
                .filter(shard -> shards.get(shard).replicas().contains(nodeId))
                .boxed()
                .toList();
    }

    /** Adds a node, or replaces the one with its id. */
    public ShardLayout withNode(Host node) {
        return new ShardLayout(
                version,
                Stream.concat(withoutNode(node.id()).nodes.stream(), Stream.of(node))
                        .sorted(Comparator.comparingInt(Host::id))
                        .toList(),
                shards);
    }

    public ShardLayout withoutNode(int id) {
        return new ShardLayout(
                version, nodes.stream().filter(node -> node.id() != id).toList(), shards);
    }

    /** Replaces a shard's assignment, or adds the next shard. */
    public ShardLayout withShard(int shard, Assignment assignment) {
        var all = new ArrayList<>(shards);
        if (shard == all.size()) {
            all.add(assignment);
        } else {
            all.set(shard, assignment);
        }
        return new ShardLayout(version, nodes, List.copyOf(all));
    }

    public ShardLayout withVersion(long newVersion) {
        return new ShardLayout(newVersion, nodes, shards);
    }

    public static ShardLayout read(Decoder in) {
        return new ShardLayout(in.getLong(), in.getList(Host::read), in.getList(ShardLayout::readAssignment));
    }

    private static Assignment readAssignment(Decoder in) {
        int founderId = in.getInt();
        int epoch = in.getInt();
        return new Assignment(in.getList(Decoder::getInt), founderId, epoch);
    }

    public Encoder write(Encoder out) {
        return out.putLong(version)
                .putList(nodes, (same, node) -> node.write(out))
                .putList(
                        shards,
                        (same, shard) -> out.putInt(shard.founderId())
                                .putInt(shard.handOverThroughEpoch())
                                .putList(shard.replicas(), Encoder::putInt));
    }
}
