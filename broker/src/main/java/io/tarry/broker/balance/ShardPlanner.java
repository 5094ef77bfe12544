package io.tarry.broker.balance;

import static java.util.Objects.requireNonNull;

import io.tarry.broker.cluster.ShardLayout;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Works out a better {@link ShardLayout} from a given one, with as few moves as it can. In order of importance: no replica stays on a node that is
 * being removed, a shard's replicas are in different racks, the nodes have equally many replicas, and they lead equally many shards. Not thread-safe.
 */
final class ShardPlanner {
    private final ShardLayout before;

    /** The nodes that may be given a replica or a lead. */
    private final List<Integer> usable;

    private final List<List<Integer>> replicasByShard = new ArrayList<>();

    ShardPlanner(ShardLayout before, Set<Integer> runningNodes) {
        this.before = before;
        usable = before.nodes().stream()
                .filter(node -> !node.isDraining() && runningNodes.contains(node.id()))
                .map(ShardLayout.Host::id)
                .toList();
        before.shards().forEach(shard -> replicasByShard.add(new ArrayList<>(shard.replicas())));
    }

    /** Adds shards up to the count, and gives each shard that lacks replicas its three. Only the leaders of the given shards are chosen anew. */
    ShardPlanner fillUpTo(int shardCount, IntPredicate mayChangeLeader) {
        while (replicasByShard.size() < shardCount) {
            replicasByShard.add(new ArrayList<>());
        }
        var isNew = new boolean[shardCount];
        for (int shard = 0; shard < shardCount; shard++) {
            isNew[shard] = replicasByShard.get(shard).isEmpty();
            fill(replicasByShard.get(shard));
        }
        evenOutReplicas(shard -> isNew[shard]);
        evenOutLeaders(mayChangeLeader);
        return this;
    }

    /** Replaces the replicas on nodes that are being removed. */
    ShardPlanner drain() {
        for (List<Integer> replicas : replicasByShard) {
            if (replicas.removeIf(node -> before.node(node).orElseThrow().isDraining())) {
                fill(replicas);
            }
        }
        return this;
    }

    ShardPlanner balance() {
        drain();
        replicasByShard.forEach(this::fill);
        replicasByShard.forEach(this::spreadOverRacks);
        evenOutReplicas(shard -> true);
        evenOutLeaders(shard -> true);
        return this;
    }

    /** A new shard is founded by its preferred leader. */
    ShardLayout result() {
        ShardLayout after = before;
        for (int shard = 0; shard < replicasByShard.size(); shard++) {
            List<Integer> replicas = List.copyOf(replicasByShard.get(shard));
            after = after.withShard(
                    shard,
                    shard < before.shardCount()
                            ? before.shards().get(shard).on(replicas)
                            : new ShardLayout.Assignment(replicas, replicas.get(0), -1));
        }
        return after;
    }

    private void fill(List<Integer> replicas) {
        while (replicas.size() < ShardLayout.REPLICAS) {
            Optional<Integer> next = bestAddition(replicas);
            if (next.isEmpty()) {
                return;
            }
            replicas.add(next.get());
        }
    }

    private Optional<Integer> bestAddition(List<Integer> replicas) {
        return usable.stream()
                .filter(node -> !replicas.contains(node))
                .min(Comparator.comparingLong(
                                (Integer node) -> -rackCount(Stream.concat(replicas.stream(), Stream.of(node))))
                        .thenComparingLong(this::replicaCount));
    }

    private void spreadOverRacks(List<Integer> replicas) {
        for (int index = replicas.size() - 1; index >= 0; index--) {
            var others = new ArrayList<>(replicas);
            others.remove(index);
            Integer best = bestAddition(others).orElse(replicas.get(index));
            if (rackCount(Stream.concat(others.stream(), Stream.of(best))) > rackCount(replicas.stream())) {
                replicas.set(index, best);
            }
        }
    }

    /** A node without a rack counts as a rack of its own. */
    private long rackCount(Stream<Integer> nodes) {
        return nodes.map(id -> before.node(id).orElseThrow())
                .map(node -> node.rack().isEmpty() ? (Object) node.id() : node.rack())
                .distinct()
                .count();
    }

    private void evenOutReplicas(IntPredicate mayMove) {
        boolean hasMoved = true;
        while (hasMoved) {
            hasMoved = false;
            List<Integer> emptiestFirst = usable.stream()
                    .sorted(Comparator.comparingLong(this::replicaCount))
                    .toList();
            for (int to = 0; to < emptiestFirst.size() && !hasMoved; to++) {
                for (int from = emptiestFirst.size() - 1; from > to && !hasMoved; from--) {
                    hasMoved = moveOneReplica(emptiestFirst.get(from), emptiestFirst.get(to), mayMove);
                }
            }
        }
    }

    /** Moves a replica if that makes the two nodes more equal. It prefers one that does not lead, and a later shard. */
    private boolean moveOneReplica(int from, int to, IntPredicate mayMove) {
        if (replicaCount(from) - replicaCount(to) < 2) {
            return false;
        }
        Optional<List<Integer>> chosen = IntStream.iterate(
                        replicasByShard.size() - 1, shard -> shard >= 0, shard -> shard - 1)
                .filter(mayMove)
                .mapToObj(replicasByShard::get)
                .filter(replicas -> replicas.contains(from) && !replicas.contains(to))
                .filter(replicas -> rackCount(replicas.stream().map(node -> node == from ? to : node))
                        >= rackCount(replicas.stream()))
                .min(Comparator.comparing(replicas -> replicas.get(0) == from));
        chosen.ifPresent(replicas -> replicas.set(replicas.indexOf(from), to));
        return chosen.isPresent();
    }

    private void evenOutLeaders(IntPredicate mayChange) {
        for (int shard = 0; shard < replicasByShard.size(); shard++) {
            List<Integer> replicas = replicasByShard.get(shard);
            if (mayChange.test(shard) && !usable.contains(replicas.get(0))) {
                replicas.stream().filter(usable::contains).findFirst().ifPresent(node -> makeLeader(replicas, node));
            }
        }
        boolean hasChanged = true;
        while (hasChanged) {
            hasChanged = usable.stream()
                    .anyMatch(node -> passLeadOn(node, leadCount(node) - 2, mayChange, new HashSet<>(Set.of(node))));
        }
    }

    /** Gives one of a node's leads to a node that has at most {@code maxLeads}, if need be through a chain of nodes that each pass one on. */
    private boolean passLeadOn(int node, long maxLeads, IntPredicate mayChange, Set<Integer> visited) {
        var next = new LinkedHashMap<Integer, List<Integer>>();
        for (int shard = 0; shard < replicasByShard.size(); shard++) {
            List<Integer> replicas = replicasByShard.get(shard);
            if (replicas.get(0) == node && mayChange.test(shard)) {
                replicas.stream()
                        .filter(other -> usable.contains(other) && visited.add(other))
                        .forEach(other -> next.put(other, replicas));
            }
        }
        Optional<Integer> taker = next.keySet().stream()
                .filter(other -> leadCount(other) <= maxLeads)
                .min(Comparator.comparingLong(this::leadCount))
                .or(() -> next.keySet().stream()
                        .filter(other -> passLeadOn(other, maxLeads, mayChange, visited))
                        .findFirst());
        taker.ifPresent(other -> makeLeader(requireNonNull(next.get(other)), other));
        return taker.isPresent();
    }

    private static void makeLeader(List<Integer> replicas, int node) {
        Collections.swap(replicas, 0, replicas.indexOf(node));
    }

    private long replicaCount(int node) {
        return replicasByShard.stream()
                .filter(replicas -> replicas.contains(node))
                .count();
    }

    private long leadCount(int node) {
        return replicasByShard.stream()
                .filter(replicas -> replicas.get(0) == node)
                .count();
    }
}
