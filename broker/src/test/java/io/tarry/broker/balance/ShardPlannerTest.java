package io.tarry.broker.balance;

import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.broker.cluster.ShardLayout;
import java.util.IntSummaryStatistics;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.function.IntFunction;
import java.util.function.IntUnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ShardPlannerTest {
    @Test
    void anyClusterEndsUpEvenAfterNodesAreAddedAndRemoved() {
        var random = new Random(1);
        for (int round = 0; round < 200; round++) {
            int nodeCount = random.nextInt(3, 12);
            ShardLayout layout = newCluster(nodeCount, random.nextInt(2, 25), id -> "");
            for (int added = random.nextInt(5); added > 0; added--) {
                layout = layout.withNode(new ShardLayout.Host(100 + added, "", "", false));
            }
            if (layout.nodes().size() > 3 && random.nextBoolean()) {
                layout = layout.withNode(new ShardLayout.Host(1, "", "", /* isDraining= */ true));
            }
            ShardLayout balanced = balance(layout);

            assertThat(balanced.shards())
                    .allMatch(shard -> Set.copyOf(shard.replicas()).size() == 3);
            assertThat(spreadOf(balanced, node -> balanced.shardsOn(node).size()))
                    .isLessThanOrEqualTo(1);
            assertThat(spreadOf(balanced, node -> leadsOf(balanced, node))).isLessThanOrEqualTo(1);
            assertThat(balanced.nodes())
                    .filteredOn(ShardLayout.Host::isDraining)
                    .allMatch(node -> balanced.shardsOn(node.id()).isEmpty());
            assertThat(balance(balanced)).isEqualTo(balanced);
        }
    }

    @Test
    void addedNodeTakesItsShareAndNothingElseMoves() {
        ShardLayout before = newCluster(5, 10, id -> "").withNode(new ShardLayout.Host(6, "", "", false));
        ShardLayout after = balance(before);

        assertThat(after.shardsOn(6)).hasSize(5);
        assertThat(IntStream.rangeClosed(1, 5))
                .allMatch(node -> before.shardsOn(node).containsAll(after.shardsOn(node)));
    }

    @Test
    void replicasOfAShardAreInDifferentRacksEvenIfThatIsUneven() {
        ShardLayout layout = newCluster(5, 5, id -> id <= 3 ? "a" : "rack-" + id);

        assertThat(balance(layout).shards()).allMatch(shard -> shard.replicas().containsAll(List.of(4, 5)));
    }

    @Test
    void balancingMovesReplicasIntoANewRack() {
        ShardLayout layout =
                newCluster(4, 4, id -> id <= 2 ? "a" : "b").withNode(new ShardLayout.Host(5, "", "c", false));

        assertThat(balance(layout).shardsOn(5)).hasSize(4);
    }

    @Test
    void nodeThatIsDownGetsNoReplicaAndNoLead() {
        ShardLayout before = newCluster(4, 8, id -> "").withNode(new ShardLayout.Host(5, "", "", false));
        ShardLayout after = new ShardPlanner(before, Set.of(1, 2, 3)).balance().result();

        assertThat(after.shardsOn(5)).isEmpty();
        assertThat(leadsOf(after, 4)).isZero();
    }

    private static ShardLayout newCluster(int nodeCount, int shardCount, IntFunction<String> rackOf) {
        var seeded = new ShardLayout(
                1,
                IntStream.rangeClosed(1, nodeCount)
                        .mapToObj(id -> new ShardLayout.Host(id, "", rackOf.apply(id), false))
                        .toList(),
                List.of(ShardLayout.Assignment.NONE.on(List.of(1))));
        return new ShardPlanner(seeded, idsOf(seeded))
                .fillUpTo(shardCount, shard -> shard > 0)
                .result();
    }

    private static ShardLayout balance(ShardLayout layout) {
        return new ShardPlanner(layout, idsOf(layout)).balance().result();
    }

    private static Set<Integer> idsOf(ShardLayout layout) {
        return layout.nodes().stream().map(ShardLayout.Host::id).collect(Collectors.toSet());
    }

    private static int leadsOf(ShardLayout layout, int node) {
        return (int) layout.shards().stream()
                .filter(shard -> shard.replicas().get(0) == node)
                .count();
    }

    private static int spreadOf(ShardLayout layout, IntUnaryOperator figure) {
        IntSummaryStatistics figures = layout.nodes().stream()
                .filter(node -> !node.isDraining())
                .mapToInt(ShardLayout.Host::id)
                .map(figure)
                .summaryStatistics();
        return figures.getMax() - figures.getMin();
    }
}
