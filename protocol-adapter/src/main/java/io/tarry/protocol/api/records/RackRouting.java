package io.tarry.protocol.api.records;

import io.tarry.broker.Broker;
import io.tarry.broker.cluster.ClusterMember;
import io.tarry.broker.cluster.ShardDirectory;
import io.tarry.broker.fetch.ReadRouting;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Sends a consumer that names its rack to a replica in that rack. It lasts for one fetch, and one thread at a time uses it. */
final class RackRouting implements ReadRouting {
    private final Broker broker;
    private final String rack;
    private final String listenerName;
    private final Map<Integer, List<ClusterMember>> membersByShard = new HashMap<>(2);

    RackRouting(Broker broker, String rack, String listenerName) {
        this.broker = broker;
        this.rack = rack;
        this.listenerName = listenerName;
    }

    /** A follower with no leader must refuse the fetch. It would serve no new records, and the client would not try another node. */
    @Override
    public boolean allowsFollower(int shard) {
        return membersOf(shard).stream().anyMatch(ClusterMember::leads);
    }

    /** Returns an in-sync follower in the rack, unless the leader is in it. */
    @Override
    public int preferredFollower(int shard) {
        List<ClusterMember> near = membersOf(shard).stream()
                .filter(member -> member.rack().equals(rack)
                        && member.isInSync()
                        && member.endpoints().containsKey(listenerName))
                .toList();
        int nodeId = broker.config().nodeId();
        return near.isEmpty() || near.stream().anyMatch(member -> member.id() == nodeId)
                ? NO_NODE
                : near.get(0).id();
    }

    private List<ClusterMember> membersOf(int shard) {
        ShardDirectory directory = broker.sharding().directory();
        return membersByShard.computeIfAbsent(
                shard,
                first -> directory.isSharded()
                        ? directory.replicasOf(shard)
                        : broker.cluster().members());
    }
}
