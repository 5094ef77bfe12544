package io.tarry.replication;

import io.tarry.replication.net.Voter;
import java.util.List;

/**
 * The nodes that a shard should be on, in a cluster with several shards. The shard's leader changes its members until they match.
 *
 * @param replicas the preferred leader comes first
 * @param founderId the node that creates the shard's log, or -1 once that has been done
 * @param handOverThroughEpoch a leader in this epoch or an earlier one hands over to the preferred leader
 */
public record ReplicaAssignment(List<Voter> replicas, int founderId, int handOverThroughEpoch) {
    public boolean includes(int nodeId) {
        return replicas.stream().anyMatch(replica -> replica.id() == nodeId);
    }
}
