package io.tarry.protocol.api.admin;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.apache.kafka.common.internals.Topic.CLUSTER_METADATA_TOPIC_NAME;

import io.tarry.broker.Broker;
import io.tarry.broker.cluster.ClusterMember;
import io.tarry.protocol.handler.ApiHandler;
import io.tarry.protocol.handler.Request;
import io.tarry.protocol.listener.Listener;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.message.DescribeQuorumRequestData;
import org.apache.kafka.common.message.DescribeQuorumResponseData;
import org.apache.kafka.common.message.DescribeQuorumResponseData.Node;
import org.apache.kafka.common.message.DescribeQuorumResponseData.PartitionData;
import org.apache.kafka.common.message.DescribeQuorumResponseData.ReplicaState;
import org.apache.kafka.common.message.DescribeQuorumResponseData.TopicData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.requests.DescribeQuorumRequest;

/**
 * Describes the replicas of shard 0 as the quorum of Kafka's metadata log. That shard's log has records too,
 * so the offsets in the response are byte positions in that log, and the lag that a tool shows is in bytes. A
 * standalone node is a quorum of one.
 */
record DescribeQuorumHandler(Broker broker) implements ApiHandler<DescribeQuorumRequestData> {
    private static final String CLUSTER_LISTENER = "CONTROLLER";
    private static final long UNKNOWN = -1;

    @Override
    public ApiKeys key() {
        return ApiKeys.DESCRIBE_QUORUM;
    }

    @Override
    public CompletableFuture<DescribeQuorumResponseData> handle(Request<DescribeQuorumRequestData> request) {
        if (!asksForMetadataLog(request.body())) {
            return completedFuture(DescribeQuorumRequest.getPartitionLevelErrorResponse(
                    request.body(), Errors.UNKNOWN_TOPIC_OR_PARTITION));
        }
        List<ClusterMember> members = broker.cluster().members();
        Optional<ClusterMember> leader =
                members.stream().filter(ClusterMember::leads).findAny();
        if (leader.isEmpty() || !broker.sharding().isController()) {
            return completedFuture(DescribeQuorumRequest.getPartitionLevelErrorResponse(
                    request.body(), Errors.NOT_LEADER_OR_FOLLOWER));
        }
        var partition = new PartitionData()
                .setLeaderId(leader.get().id())
                .setLeaderEpoch(leader.get().leaderEpoch())
                .setHighWatermark(broker.storeStatus().committedEnd());
        var response = new DescribeQuorumResponseData()
                .setTopics(List.of(new TopicData()
                        .setTopicName(CLUSTER_METADATA_TOPIC_NAME)
                        .setPartitions(List.of(partition))));
        long nowMs = broker.env().clock().wallMs();
        for (ClusterMember member : members) {
            boolean votes = member.role() != ClusterMember.Role.COPYING;
            (votes ? partition.currentVoters() : partition.observers())
                    .add(stateOf(member, partition.highWatermark(), nowMs));
            if (request.version() >= 2) {
                response.nodes().add(nodeOf(member, request));
            }
        }
        return completedFuture(response);
    }

    private static boolean asksForMetadataLog(DescribeQuorumRequestData body) {
        return body.topics().size() == 1
                && body.topics().get(0).topicName().equals(CLUSTER_METADATA_TOPIC_NAME)
                && body.topics().get(0).partitions().size() == 1
                && body.topics().get(0).partitions().get(0).partitionIndex() == 0;
    }

    /**
     * Nodes keep no history about each other. So each timestamp is the current time if its condition is true at the
     * moment, and otherwise unknown.
     */
    private static ReplicaState stateOf(ClusterMember member, long committedEnd, long nowMs) {
        boolean isReachable = member.role() != ClusterMember.Role.UNREACHABLE;
        long lagBytes = member.leads() ? 0 : member.lagBytes();
        return new ReplicaState()
                .setReplicaId(member.id())
                .setLogEndOffset(isReachable && lagBytes >= 0 ? Math.max(committedEnd - lagBytes, 0) : UNKNOWN)
                .setLastFetchTimestamp(isReachable ? nowMs : UNKNOWN)
                .setLastCaughtUpTimestamp(member.isInSync() ? nowMs : UNKNOWN);
    }

    /** A standalone node has no cluster port, so it reports the listener on which the request arrived. */
    private static Node nodeOf(ClusterMember member, Request<?> request) {
        Listener listener = member.address().isEmpty()
                ? new Listener(request.listenerName(), request.advertisedHost(), request.advertisedPort())
                : Listener.parse(CLUSTER_LISTENER + "://" + member.address());
        var node = new Node().setNodeId(member.id());
        node.listeners()
                .add(new DescribeQuorumResponseData.Listener()
                        .setName(listener.name())
                        .setHost(listener.host())
                        .setPort(listener.port()));
        return node;
    }
}
