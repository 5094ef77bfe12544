package io.tarry.it.history;

import static io.tarry.it.harness.TestTimeout.await;
import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.it.harness.LogByte;
import io.tarry.it.harness.Tarry.DiskFault;
import io.tarry.it.harness.TestCluster;
import io.tarry.it.harness.TestCluster.TestNode;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Random;

/** The faults that befall a cluster under load. Each is over, and the cluster whole again, when {@link #inflict} returns. */
record ClusterFaults(TestCluster cluster, Workload workload, Random random) {
    static final int COMMITS_BETWEEN_FAULTS = 10;
    private static final int MAX_CLOCK_STEP_MS = 1500;
    private static final int SLOW_BYTES_PER_SECOND = 50_000;

    enum Fault {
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
        WIPE_FOLLOWER,
        SLOW_LINKS,
        STALL_LEADERS_DISK,
        STALL_FOLLOWERS_DISK,
        FILL_LEADERS_DISK,
        FILL_FOLLOWERS_DISK,
        DAMAGE_LEADERS_LOG,
        DAMAGE_FOLLOWERS_LOG,
        MOVE_REPLICA,
        MOVE_LEADERS_REPLICA,
        KILL_LEADER_DURING_MOVE,
        KILL_NEW_REPLICA_DURING_MOVE,
        BALANCE;

        boolean needsShards() {
            return compareTo(MOVE_REPLICA) >= 0;
        }

        /** Returns whether a node of a released build is known not to survive this. */
        boolean needsCurrentBuild() {
            return compareTo(SLOW_LINKS) > 0;
        }
    }

    void inflict(Fault fault) {
        workload.awaitCommits(COMMITS_BETWEEN_FAULTS);
        int shard = random.nextInt(cluster.shardCount());
        System.out.println(Instant.now() + " " + fault + " of shard " + shard);
        strike(fault, shard, cluster.leaderOf(shard));
        cluster.network().heal();
        cluster.awaitInSync();
    }

    private void strike(Fault fault, int shard, TestNode leader) {
        List<TestNode> others = cluster.allBut(leader);
        List<TestNode> followers =
                cluster.replicasOf(shard).stream().filter(others::contains).toList();
        TestNode follower = followers.get(random.nextInt(followers.size()));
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
                cluster.leaderAmong(followers, shard);
                leader.tarry().process().signal("CONT");
            }
            case ISOLATE_LEADER, MUTE_LEADER, DEAFEN_LEADER -> {
                others.stream()
                        .filter(each -> fault != Fault.DEAFEN_LEADER)
                        .forEach(each -> cluster.network().cut(leader.id(), each.id()));
                others.stream()
                        .filter(each -> fault != Fault.MUTE_LEADER)
                        .forEach(each -> cluster.network().cut(each.id(), leader.id()));
                cluster.leaderAmong(followers, shard);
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
            case SLOW_LINKS -> {
                others.forEach(each -> cluster.network().slow(leader.id(), each.id(), SLOW_BYTES_PER_SECOND));
                workload.awaitCommits(3 * COMMITS_BETWEEN_FAULTS);
            }
            case STALL_LEADERS_DISK ->
                withDiskFault(leader, DiskFault.STALLED, () -> cluster.leaderAmong(followers, shard));
            case FILL_LEADERS_DISK ->
                withDiskFault(leader, DiskFault.FULL, () -> cluster.leaderAmong(followers, shard));
            case STALL_FOLLOWERS_DISK ->
                withDiskFault(follower, DiskFault.STALLED, () -> awaitHealth(follower, leader, "disk_stalled"));
            case FILL_FOLLOWERS_DISK ->
                withDiskFault(follower, DiskFault.FULL, () -> awaitHealth(follower, leader, "disk_full"));
            case DAMAGE_LEADERS_LOG -> damage(leader, shard);
            case DAMAGE_FOLLOWERS_LOG -> damage(follower, shard);
            case MOVE_REPLICA -> move(shard, follower);
            case MOVE_LEADERS_REPLICA -> move(shard, leader);
            case KILL_LEADER_DURING_MOVE, KILL_NEW_REPLICA_DURING_MOVE -> {
                TestNode newReplica = move(shard, random.nextBoolean() ? leader : follower);
                TestNode killed = fault == Fault.KILL_LEADER_DURING_MOVE ? leader : newReplica;
                workload.awaitCommits(random.nextInt(COMMITS_BETWEEN_FAULTS));
                killed.tarry().process().close();
                killed.tarry().launch();
            }
            case BALANCE -> change("/api/cluster/balance");
        }
    }

    /** Starts to move a replica to the node that has the fewest, so that no node is ever left without a shard. Returns that node. */
    private TestNode move(int shard, TestNode from) {
        if (shardsOn(from) == 1) {
            change("/api/cluster/balance");
            cluster.awaitInSync();
        }
        List<TestNode> replicas = cluster.replicasOf(shard);
        TestNode source = replicas.contains(from) ? from : replicas.get(0);
        TestNode to = cluster.nodes().stream()
                .filter(node -> !replicas.contains(node))
                .min(Comparator.comparingLong(this::shardsOn))
                .orElseThrow();
        change("/api/cluster/move?shard=%d&from=%d&to=%d".formatted(shard, source.id(), to.id()));
        return to;
    }

    private long shardsOn(TestNode node) {
        return TestCluster.status(cluster.leader())
                .path("shards")
                .valueStream()
                .flatMap(shard -> shard.path("wanted").valueStream())
                .filter(id -> id.asInt() == node.id())
                .count();
    }

    private void change(String path) {
        cluster.leader().http().json("POST", path);
    }

    /** A node's clock steps back again when it next reopens its store. */
    private void skew(TestNode member) {
        int stepMs = random.nextInt(MAX_CLOCK_STEP_MS);
        long beforeMs = System.currentTimeMillis();
        long leadMs = Long.parseLong(member.http().get("/api/clock").replaceAll("\\D", "")) - beforeMs;
        workload.allowClockLead(leadMs + stepMs);
        member.http().call("POST", "/api/clock/advance?by=" + stepMs, "");
    }

    private void withDiskFault(TestNode node, DiskFault fault, Runnable awaitReaction) {
        node.tarry().setDiskFault(fault, true);
        awaitReaction.run();
        workload.awaitCommits(COMMITS_BETWEEN_FAULTS);
        node.tarry().setDiskFault(fault, false);
    }

    private static void awaitHealth(TestNode node, TestNode seenFrom, String health) {
        await("node " + node.id() + " to be " + health)
                .until(() -> TestCluster.statusOf(node, seenFrom)
                        .path("health")
                        .asText()
                        .equals(health));
    }

    /** Flips a bit in a record that has been delivered, while the clients go on. */
    private void damage(TestNode node, int shard) {
        LogByte target = await("a delivered record")
                .until(() -> LogByte.find(node.tarry(), shard, "x-delayed-until"), Optional::isPresent)
                .orElseThrow();
        workload.awaitCommits(COMMITS_BETWEEN_FAULTS);
        target.flip();
        await("the repair").until(() -> !target.isDamaged());
    }
}
