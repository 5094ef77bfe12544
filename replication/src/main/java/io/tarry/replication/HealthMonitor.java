package io.tarry.replication;

import static java.util.Objects.requireNonNull;

import io.tarry.replication.net.NodeHealth;
import io.tarry.replication.net.NodeReport;
import io.tarry.replication.net.Peers;
import io.tarry.replication.net.Voter;
import io.tarry.store.env.Agent;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Watches this node's disk, and decides what a sick node does: a leader steps aside, and a follower replaces its log. It
 * acts only if the other nodes are better off, so a cluster in which all are sick keeps its leader.
 *
 * <p>It has a thread of its own, which never waits for the disk. It measures time in polls, so that a pause of the whole
 * process is not taken for a stalled disk.
 */
final class HealthMonitor extends Agent {
    private static final Logger LOG = LoggerFactory.getLogger(HealthMonitor.class);

    /** A problem has to last for this many election time-outs before the node acts on it. */
    private static final int SICK_TIMEOUTS = 3;

    /** After any problem, the node does not offer to take over for this many election time-outs. */
    private static final int RECOVERY_TIMEOUTS = 10;

    /**
     * What the monitor sees of its own node at one moment.
     *
     * @param stalledPolls for how many polls in a row one operation has waited for the disk
     * @param roomForLog the disk that the log could have if it were replaced: its own size and the free space
     */
    record Vitals(
            boolean leading, int stalledPolls, boolean diskLow, boolean diskFull, boolean damaged, long roomForLog) {}

    /** The node that is watched. */
    interface Node {
        Vitals vitals();

        /** Returns the current report of each other member that has one. */
        Map<Voter, NodeReport> otherMembers();

        int memberCount();

        /** Gives up the lead in an orderly way. */
        void handOver(Voter successor);

        /** Gives up the lead without touching the disk. */
        void abandonLead();

        void replaceLog();
    }

    private final Node node;
    private final int pollsPerTimeout;
    private volatile NodeHealth health = NodeHealth.OK;
    private volatile boolean canLead = true;
    private volatile boolean othersAreBetter;
    private int sickPolls;
    private int recoveryPollsLeft;

    HealthMonitor(Node node, int electionTimeoutMs) {
        this.node = node;
        this.pollsPerTimeout = (int) Math.max(TimeUnit.MILLISECONDS.toNanos(electionTimeoutMs) / Peers.POLL_NS, 1);
    }

    /** Any thread may call this. */
    NodeHealth health() {
        return health;
    }

    /** See {@link NodeReport#canLead}. Any thread may call this. */
    boolean canLead() {
        return canLead;
    }

    /** Returns whether this node is sick, and another should lead. Any thread may call this. */
    boolean othersAreBetter() {
        return othersAreBetter;
    }

    @Override
    public long work() {
        Vitals vitals = node.vitals();
        update(vitals);
        Map<Voter, NodeReport> others = health == NodeHealth.OK ? Map.of() : node.otherMembers();
        Optional<Voter> successor = successorAmong(others);
        othersAreBetter = successor.isPresent();
        // A stall has already lasted long enough by the time that it is called one.
        if (health == NodeHealth.DISK_STALLED || sickPolls >= SICK_TIMEOUTS * pollsPerTimeout) {
            if (vitals.leading()) {
                successor.ifPresent(this::stepAside);
            } else if (shouldReplaceLog(vitals, others)) {
                LOG.warn("This node {}. It replaces its log with a copy of the leader's.", describe(health));
                sickPolls = 0;
                node.replaceLog();
            }
        }
        return Peers.POLL_NS;
    }

    private void update(Vitals vitals) {
        NodeHealth now = healthOf(vitals);
        if (now != health) {
            if (now == NodeHealth.OK) {
                LOG.info("This node is healthy again.");
            } else {
                LOG.warn("This node {}.", describe(now));
            }
        }
        health = now;
        sickPolls = now == NodeHealth.OK ? 0 : sickPolls + 1;
        // A short stall counts here already. If all disks are slow, the leader's is merely the first to be called
        // stalled.
        boolean hasProblem = now != NodeHealth.OK || vitals.stalledPolls() >= pollsPerTimeout;
        recoveryPollsLeft = hasProblem ? RECOVERY_TIMEOUTS * pollsPerTimeout : Math.max(recoveryPollsLeft - 1, 0);
        canLead = recoveryPollsLeft == 0;
    }

    private NodeHealth healthOf(Vitals vitals) {
        if (vitals.stalledPolls() >= SICK_TIMEOUTS * pollsPerTimeout) {
            return NodeHealth.DISK_STALLED;
        }
        if (vitals.diskFull() && !vitals.leading()) {
            return NodeHealth.DISK_FULL;
        }
        if (vitals.damaged()) {
            return NodeHealth.DAMAGED;
        }
        return vitals.diskLow() ? NodeHealth.DISK_LOW : NodeHealth.OK;
    }

    private static String describe(NodeHealth problem) {
        return switch (problem) {
            case DISK_STALLED -> "has a disk that does not respond";
            case DISK_FULL -> "has no room on its disk for the leader's writes, and is falling behind";
            case DISK_LOW -> "has too little room on its disk to accept records as the leader";
            case DAMAGED -> "has damage in its log";
            case OK, UNKNOWN -> throw new IllegalArgumentException(problem + " is not a problem of this node");
        };
    }

    /** Returns the healthy member that is furthest ahead, if the cluster would be better off with it as the leader. */
    private Optional<Voter> successorAmong(Map<Voter, NodeReport> others) {
        // A damaged node still acknowledges writes. One with a sick disk may not, so the others must be a majority.
        if (health != NodeHealth.DAMAGED && !isMajority(others, NodeReport::canLead)) {
            return Optional.empty();
        }
        return LeadHandOver.bestOf(others)
                .filter(best -> requireNonNull(others.get(best)).canLead());
    }

    private boolean isMajority(Map<Voter, NodeReport> others, Predicate<NodeReport> test) {
        return others.values().stream().filter(test).count() > node.memberCount() / 2;
    }

    private void stepAside(Voter successor) {
        LOG.warn("This node {}. It gives up the lead to a healthy node.", describe(health));
        if (health == NodeHealth.DISK_STALLED) {
            node.abandonLead();
        } else {
            node.handOver(successor);
        }
    }

    /** A node does not vote while it copies, so the others must be a working majority without it. */
    private boolean shouldReplaceLog(Vitals vitals, Map<Voter, NodeReport> others) {

        return (health == NodeHealth.DISK_FULL || health == NodeHealth.DAMAGED)
                && isMajority(others, report -> !report.health().stopsWrites())
                && others.values().stream()
                        .anyMatch(leader -> leader.leading()
                                && leader.health() != NodeHealth.DAMAGED
                                && leader.logBytes() > 0
                                && leader.bytesForCopy() < vitals.roomForLog());
    }
}
