package io.tarry.server.ops;

import io.tarry.broker.Broker;
import io.tarry.broker.cluster.ClusterMember;
import io.tarry.broker.cluster.ShardDirectory;
import io.tarry.broker.cluster.ShardLayout;
import io.tarry.scheduler.admin.TimerStats;
import io.tarry.store.folder.StoreStatus;
import io.tarry.store.folder.WritePriority;
import io.tarry.store.repair.ScrubProgress;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Finds what is wrong with a node and its cluster, and says it in sentences for an operator. No sentence names a topic or a group. */
public final class HealthCheck {
    /** Well below the time after which the console gives up on an answer. */
    private static final long PING_TIMEOUT_MS = 2000;

    private static final long MAX_OVERDUE_MS = 30_000;

    /**
     * One thing that is wrong.
     *
     * @param isSevere whether records are refused, late or shown out of date because of it
     */
    public record Problem(boolean isSevere, String message) {}

    private final Broker broker;
    private final List<Problem> problems = new ArrayList<>();

    private HealthCheck(Broker broker) {
        this.broker = broker;
    }

    /** Returns the problems of one shard's replica on this node. It waits at most a few seconds, whatever is wrong. */
    public static List<Problem> ofShard(Broker broker, ScrubProgress scrub) {
        var check = new HealthCheck(broker);
        check.checkStore(scrub);
        check.checkRelease();
        return check.problems;
    }

    /** Returns the problems of the cluster as a whole, as any one of this node's shards sees them. */
    public static List<Problem> ofCluster(Broker broker) {
        var check = new HealthCheck(broker);
        check.checkLeaders();
        check.checkNodes();
        return check.problems;
    }

    private void checkLeaders() {
        ShardDirectory directory = broker.sharding().directory();
        if (!directory.isSharded()) {
            if (broker.cluster().leader().isEmpty()) {
                severe(
                        "The cluster has no leader, so nothing is accepted or delivered. Start a majority of the nodes, and check that they reach each other.");
            }
            return;
        }
        for (int shard = 0; shard < directory.layout().shardCount(); shard++) {
            ShardLayout.Assignment wanted = directory.layout().shards().get(shard);
            if (!wanted.isFounded()) {
                warn("Shard %d is being made, which needs the nodes %s to be running."
                        .formatted(shard, wanted.replicas()));
            } else if (directory.leaderOf(shard).isEmpty()) {
                severe(
                        "Shard %d has no leader, so its topics accept and deliver nothing%s. Start a majority of the nodes %s."
                                .formatted(
                                        shard,
                                        shard == 0 ? ", and groups, transactions and changes to topics wait" : "",
                                        wanted.replicas()));
            }
        }
    }

    private void checkNodes() {
        for (ClusterMember member : broker.nodes()) {
            boolean isThisNode = member.id() == broker.config().nodeId();
            String trouble = broker.cluster().isReplicated() ? troubleOf(member) : null;
            if (trouble != null && isThisNode && !member.isInSync()) {
                severe("This node " + trouble + ", so what it shows is out of date. Use another node.");
            } else if (trouble != null) {
                warn("Node " + member.id() + " " + trouble + ".");
            }
        }
    }

    private static @Nullable String troubleOf(ClusterMember member) {
        return switch (member.role()) {
            case UNREACHABLE -> "is stopped or cannot be reached";
            case COPYING -> "is copying the log";
            case LEADER, FOLLOWER ->
                switch (member.health()) {
                    case DISK_LOW -> "has too little disk space to lead";
                    case DISK_FULL -> "has a full disk";
                    case DISK_STALLED -> "has a disk that does not respond";
                    case DAMAGED -> "has a damaged log, and needs a new copy";
                    case UNKNOWN -> "does not have its log open";
                    case OK -> member.isInSync() ? null : "is far behind the leader";
                };
        };
    }

    private void checkStore(ScrubProgress scrub) {
        StoreStatus store = broker.storeStatus();
        if (store.diskStalledSeconds() > 0) {
            severe("The disk has not responded for " + store.diskStalledSeconds()
                    + " s. Look at the disk and the system's log.");
        }
        if (broker.leadership().isLeading() && !store.space().admits(WritePriority.PRODUCE)) {
            severe("The disk is full, so new records are refused. Free some space, or grow the disk.");
        }
        if (scrub.damagedSegments() > 0) {
            warn(scrub.damagedSegments()
                    + " file(s) of the log are damaged, and have not been repaired. The broker's log names them.");
        }
        if (broker.keyIndex().isOff()) {
            warn("The key index could not be written, so searching by key is off until the next start.");
        }
    }

    private void checkRelease() {
        Optional<TimerStats> answer = Futures.await(broker.ping()
                .thenCompose(alive -> broker.timers().quickStats())
                .thenApply(Optional::of)
                .completeOnTimeout(Optional.empty(), PING_TIMEOUT_MS, TimeUnit.MILLISECONDS));
        if (answer.isEmpty()) {
            severe("The threads that store and deliver records do not respond. Look at the broker's log and its disk.");
            return;
        }
        TimerStats stats = answer.get();
        long nowMs = broker.delayClock().wallMs();
        long overdueMs = nowMs - stats.nextUnthrottledDueMs().orElse(nowMs);
        if (stats.paused()) {
            warn("Delivery is paused for the whole broker. Records that fall due wait until it is resumed.");
        } else if (overdueMs > MAX_OVERDUE_MS) {
            severe((broker.sharding().directory().isSharded()
                            ? "On shard " + broker.sharding().number() + ", deliveries are "
                            : "Deliveries are ")
                    + overdueMs / 1000 + " s late.");
        }
        if (stats.setAside() > 0) {
            warn(stats.setAside() + " delayed record(s) could not be read when they fell due, and were set aside.");
        }
    }

    private void severe(String message) {
        problems.add(new Problem(true, message));
    }

    private void warn(String message) {
        problems.add(new Problem(false, message));
    }
}
