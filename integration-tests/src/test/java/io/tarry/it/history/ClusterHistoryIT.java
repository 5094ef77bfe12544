package io.tarry.it.history;

import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.it.harness.TestCluster;
import io.tarry.it.harness.TestCluster.TestNode;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/**
 * The history checker against three processes. Each round has every fault once, in a drawn order. {@code
 * -Dhistory.faults=N} makes the run longer, and {@code -Dtarry.seed=N} varies it.
 */
class ClusterHistoryIT {
    private static final int FAULTS = Integer.getInteger("history.faults", Fault.values().length);
    private static final long SEED = Long.getLong("tarry.seed", 1);
    private static final int COMMITS_BETWEEN_FAULTS = 10;
    private static final int MAX_CLOCK_STEP_MS = 1500;

    private enum Fault {
        KILL_LEADER,
        KILL_ALL,
        PAUSE_LEADER,
        ISOLATE_LEADER,
        /** The leader receives messages, but its own are blocked. */
        MUTE_LEADER,
        /**
         * The leader's messages arrive, but the answers are blocked. The followers get all that it writes, yet nothing
         * commits.
         */
        DEAFEN_LEADER,
        /** The leader and one follower lose each other, and both reach the third. */
        SPLIT_PAIR,
        SKEW_CLOCKS_AND_STOP_LEADER,
        WIPE_FOLLOWER
    }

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
            .start();

    @AutoClose
    private final Workload workload = new Workload(cluster, SEED);

    @Test
    @Timeout(
            value = 1,
            unit = TimeUnit.DAYS) // Each wait has its own deadline, and a long run takes longer than any other test.
    void nothingIsLostRepeatedOrEarlyWhateverBefallsTheNodes() {
        var faults = new ArrayList<Fault>();
        while (faults.size() < FAULTS) {
            var round = new ArrayList<>(List.of(Fault.values()));
            Collections.shuffle(round, random);
            faults.addAll(round);
        }
        for (Fault fault : faults) {
            workload.awaitCommits(COMMITS_BETWEEN_FAULTS);
            System.out.println(Instant.now() + " " + fault);
            strike(fault, cluster.leader());
            cluster.network().heal();
            cluster.awaitInSync();
        }
        workload.awaitCommits(COMMITS_BETWEEN_FAULTS);

        History history = workload.finish();
        System.out.printf(
                "%d faults, %d transactions, %d records%n",
                faults.size(), history.attempts().size(), history.finalReads().size());
        assertThat(Checker.check(history)).isEmpty();
        assertThat(workload.earlyReads()).isEmpty();
    }

    private void strike(Fault fault, TestNode leader) {
        List<TestNode> others = cluster.allBut(leader);
        TestNode follower = others.get(random.nextInt(others.size()));
        switch (fault) {
            case KILL_LEADER -> {
                leader.tarry().process().close();
                workload.awaitCommits(COMMITS_BETWEEN_FAULTS);
                leader.tarry().launch();
            }
            case KILL_ALL -> {
                cluster.nodes().forEach(member -> member.tarry().process().close());
                cluster.nodes().forEach(member -> member.tarry().launch());
            }
            case PAUSE_LEADER -> {
                leader.tarry().process().signal("STOP");
                cluster.leaderAmong(others);
                leader.tarry().process().signal("CONT");
            }
            case ISOLATE_LEADER, MUTE_LEADER, DEAFEN_LEADER -> {
                others.stream()
                        .filter(each -> fault != Fault.DEAFEN_LEADER)
                        .forEach(each -> cluster.network().cut(leader.id(), each.id()));
                others.stream()
                        .filter(each -> fault != Fault.MUTE_LEADER)
                        .forEach(each -> cluster.network().cut(each.id(), leader.id()));
                cluster.leaderAmong(others);
                workload.awaitCommits(COMMITS_BETWEEN_FAULTS);
            }
            case SPLIT_PAIR -> {
                cluster.network().cut(leader.id(), follower.id());
                cluster.network().cut(follower.id(), leader.id());
                workload.awaitCommits(5 * COMMITS_BETWEEN_FAULTS);
            }
            case SKEW_CLOCKS_AND_STOP_LEADER -> {
                skew(leader);
                skew(follower);
                assertThat(leader.tarry().process().terminate()).isZero();
                leader.tarry().launch();
            }
            case WIPE_FOLLOWER -> TestCluster.wipe(follower);
        }
    }

    /** A node's clock steps back again when it next reopens its store. */
    private void skew(TestNode member) {
        int stepMs = random.nextInt(MAX_CLOCK_STEP_MS);
        long beforeMs = System.currentTimeMillis();
        long leadMs = Long.parseLong(member.http().get("/api/clock").replaceAll("\\D", "")) - beforeMs;
        workload.allowClockLead(leadMs + stepMs);
        member.http().call("POST", "/api/clock/advance?by=" + stepMs, "");
    }
}
