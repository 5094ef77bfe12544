package io.tarry.it.history;

import static io.tarry.it.harness.TestTimeout.await;
import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.it.harness.Tarry;
import io.tarry.it.harness.TestCluster;
import io.tarry.it.harness.TestCluster.TestNode;
import io.tarry.it.history.ClusterFaults.Fault;
import io.tarry.store.command.FeatureLevel;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/**
 * The history checker against three processes. Each round has every fault once, in a random order. With {@code -Dhistory.shards=N} there are
 * N nodes and N shards instead, the topics are spread over all of them, and moving replicas is among the faults.
 *
 * <p>{@code -Dhistory.faults=N} makes the run longer, and {@code -Dtarry.seed=N} varies it. With {@code
 * -Dhistory.released=LAUNCHER}, the nodes start on that build and are upgraded one at a time, with a round of faults after
 * each step.
 */
class ClusterHistoryIT {
    private static final int FAULTS = Integer.getInteger("history.faults", 1);
    private static final int SHARDS = Integer.getInteger("history.shards", 1);
    private static final long SEED = Long.getLong("tarry.seed", 1);
    private static final String RELEASED = System.getProperty("history.released", "");
    private static final String SCRUB_INTERVAL = "TARRY_CLUSTER_SCRUB_INTERVAL_MS";

    private final Random random = new Random(SEED);

    /** Segments are small, so that checkpoints, cleaning and copies of the log all happen during the run. */
    @AutoClose
    private final TestCluster cluster = new TestCluster(
                    "log.segment.bytes=" + (1 << 20),
                    "log.checkpoint.interval.bytes=100000",
                    "log.retention.check.interval.ms=200",
                    "cluster.cleaning.hold.ms=0",
                    "test.clock.enable=true")
            .withSettings(Workers.BROKER_SETTINGS)
            .withSettings(SHARDS == 1 ? List.of() : List.of("cluster.shards=" + SHARDS))
            .withNodes(SHARDS == 1 ? 3 : SHARDS)
            .withEachNode(RELEASED.isEmpty() ? ClusterHistoryIT::useCurrentBuild : ClusterHistoryIT::useReleasedBuild)
            .start();

    @AutoClose
    private final Workload workload =
            SHARDS == 1 ? new Workload(cluster, SEED) : new Workload(cluster, SEED, SHARDS, "shards=" + SHARDS);

    private final ClusterFaults faults = new ClusterFaults(cluster, workload, random);
    private int inflicted;

    private static void useCurrentBuild(Tarry node) {
        node.withFaultyDisk().withVariable(SCRUB_INTERVAL, "1000");
    }

    private static void useReleasedBuild(Tarry node) {
        node.withLauncher(Path.of(RELEASED)).withoutVariable(SCRUB_INTERVAL);
    }

    // Each wait has its own deadline, and a long run takes longer than any other test.
    @Test
    @Timeout(value = 1, unit = TimeUnit.DAYS)
    void nothingIsLostRepeatedOrEarlyWhateverBefallsTheNodes() {
        if (!RELEASED.isEmpty()) {
            upgradeOneNodeAtATime();
        }
        await("the feature level to rise")
                .until(() ->
                        cluster.nodes().stream().allMatch(node -> featureLevelOf(node) >= FeatureLevel.WITH_ONE_SHARD));
        List<TestNode> nodes = cluster.nodes();
        try (var schedules = new ScheduleWorkload(
                cluster,
                () -> nodes.get(ThreadLocalRandom.current().nextInt(nodes.size()))
                        .http(),
                SEED)) {
            do {
                inflictRound(fault -> SHARDS > 1 || !fault.needsShards());
            } while (inflicted < FAULTS);
            workload.awaitCommits(ClusterFaults.COMMITS_BETWEEN_FAULTS);
            ScheduleHistory scheduled = schedules.finish();
            System.out.println("Events of ids: "
                    + scheduled.eventsById().values().stream()
                            .flatMap(List::stream)
                            .collect(Collectors.groupingBy(ScheduleHistory.IdEvent::name, Collectors.counting())));
            assertThat(ScheduleChecker.check(scheduled)).isEmpty();
        }
        History history = workload.finish();
        System.out.printf(
                "%d faults, %d transactions, %d records%n",
                inflicted, history.attempts().size(), history.finalReads().size());

        assertThat(Checker.check(history)).isEmpty();
        assertThat(workload.earlyReads()).isEmpty();
        assertThat(cluster.nodes())
                .flatMap(node -> node.tarry().process().stderr())
                .as("stack traces")
                .noneMatch(line -> line.strip().startsWith("at "));
    }

    private void upgradeOneNodeAtATime() {
        TestNode first = cluster.leader();
        restart(first, ClusterHistoryIT::useCurrentBuild);
        restart(first, ClusterHistoryIT::useReleasedBuild); // An upgrade can be undone until the level has risen.
        List<TestNode> nodes = cluster.nodes();
        for (TestNode node : nodes.subList(0, 2)) {
            restart(node, ClusterHistoryIT::useCurrentBuild);
            inflictRound(fault -> !fault.needsCurrentBuild());
            assertThat(featureLevelOf(node)).isEqualTo(1);
        }
        restart(nodes.get(2), ClusterHistoryIT::useCurrentBuild);
    }

    private void restart(TestNode node, Consumer<Tarry> build) {
        workload.awaitCommits(ClusterFaults.COMMITS_BETWEEN_FAULTS);
        build.accept(node.tarry());
        node.tarry().restartAfter(Tarry.Stop.SIGTERM);
        cluster.awaitInSync();
    }

    private static int featureLevelOf(TestNode node) {
        return TestCluster.status(node).path("featureLevel").asInt();
    }

    private void inflictRound(Predicate<Fault> wanted) {
        var round = new ArrayList<>(Stream.of(Fault.values()).filter(wanted).toList());
        Collections.shuffle(round, random);
        round.forEach(faults::inflict);
        inflicted += round.size();
    }
}
