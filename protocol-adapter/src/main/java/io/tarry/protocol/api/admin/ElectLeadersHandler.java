package io.tarry.protocol.api.admin;

import io.tarry.broker.Broker;
import io.tarry.broker.topic.Topic;
import io.tarry.protocol.handler.ApiHandler;
import io.tarry.protocol.handler.Request;
import java.util.Collection;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.apache.kafka.common.message.ElectLeadersRequestData;
import org.apache.kafka.common.message.ElectLeadersRequestData.TopicPartitions;
import org.apache.kafka.common.message.ElectLeadersResponseData;
import org.apache.kafka.common.message.ElectLeadersResponseData.PartitionResult;
import org.apache.kafka.common.message.ElectLeadersResponseData.ReplicaElectionResult;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;

/**
 * Responds with ELECTION_NOT_NEEDED, because the leader is always shown as the preferred one. Tools that rebalance leaders send this
 * request.
 */
record ElectLeadersHandler(Broker broker) implements ApiHandler<ElectLeadersRequestData> {
    @Override
    public ApiKeys key() {
        return ApiKeys.ELECT_LEADERS;
    }

    @Override
    public CompletableFuture<ElectLeadersResponseData> handle(Request<ElectLeadersRequestData> request) {
        Collection<TopicPartitions> asked = request.body().topicPartitions();
        // For a request about all partitions, Kafka lists every topic, but only the partitions that needed an election.
        Stream<ReplicaElectionResult> results = asked == null
                ? broker.topics().all().stream().map(topic -> new ReplicaElectionResult().setTopic(topic.name()))
                : asked.stream().map(this::answer);
        return CompletableFuture.completedFuture(
                new ElectLeadersResponseData().setReplicaElectionResults(results.toList()));
    }

    private ReplicaElectionResult answer(TopicPartitions asked) {
        Topic topic = broker.topics().named(asked.topic());
        var result = new ReplicaElectionResult().setTopic(asked.topic());
        for (int index : asked.partitions()) {
            boolean known = topic != null && topic.partition(index) != null;
            Errors error = known ? Errors.ELECTION_NOT_NEEDED : Errors.UNKNOWN_TOPIC_OR_PARTITION;
            result.partitionResult()
                    .add(new PartitionResult()
                            .setPartitionId(index)
                            .setErrorCode(error.code())
                            .setErrorMessage(error.message()));
        }
        return result;
    }
}
