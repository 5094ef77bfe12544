package io.tarry.replication;

import io.tarry.replication.net.NodeReport;
import io.tarry.replication.net.Peers;
import io.tarry.replication.net.Voter;
import io.tarry.replication.raft.RaftEngine;
import io.tarry.store.env.Clock;
import io.tarry.store.replica.Replica;
import java.util.Comparator;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/** Passes the lead to another node without failing the writes that are in progress. */
record LeadHandOver(Replica replica, RaftEngine engine, Peers peers, Clock clock, int electionTimeoutMs) {
    private static final long STEP_NS = TimeUnit.MILLISECONDS.toNanos(5);

    /** Returns the member to hand over to: a healthy one if there is any, and among those the one that is furthest ahead. */
    static Optional<Voter> bestOf(Map<Voter, NodeReport> members) {
        return members.entrySet().stream()
                .max(Map.Entry.comparingByValue(Comparator.comparing(NodeReport::canLead)
                        .thenComparingLong(report -> report.committed().position())))
                .map(Map.Entry::getKey);
    }

    /** Finishes the writes in progress, and returns when another node leads or the attempt has timed out. */
    void run(Optional<Voter> successor) {
        CompletableFuture<?> resigned = replica.resign();
        await(() -> resigned.isDone() && replica.committed().equals(replica.end()));
        if (successor.isPresent() && engine.transferLeadership(successor.get())) {
            await(() -> peers.leader().isPresent());
        }
    }

    private void await(BooleanSupplier condition) {
        long deadlineNs = clock.monotonicNs() + TimeUnit.MILLISECONDS.toNanos(2L * electionTimeoutMs);
        while (!condition.getAsBoolean() && deadlineNs - clock.monotonicNs() > 0) {
            LockSupport.parkNanos(STEP_NS);
        }
    }
}
