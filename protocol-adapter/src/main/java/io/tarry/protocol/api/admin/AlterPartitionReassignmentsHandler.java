package io.tarry.protocol.api.admin;

import io.tarry.broker.Broker;
import io.tarry.broker.topic.Partition;
import io.tarry.protocol.handler.ApiHandler;
import io.tarry.protocol.handler.Request;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.message.AlterPartitionReassignmentsRequestData;
import org.apache.kafka.common.message.AlterPartitionReassignmentsRequestData.ReassignablePartition;
import org.apache.kafka.common.message.AlterPartitionReassignmentsRequestData.ReassignableTopic;
import org.apache.kafka.common.message.AlterPartitionReassignmentsResponseData;
import org.apache.kafka.common.message.AlterPartitionReassignmentsResponseData.ReassignablePartitionResponse;
import org.apache.kafka.common.message.AlterPartitionReassignmentsResponseData.ReassignableTopicResponse;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;

/** Accepts a reassignment to the nodes that a partition is on already. A partition moves only with its whole shard. */
record AlterPartitionReassignmentsHandler(Broker broker) implements ApiHandler<AlterPartitionReassignmentsRequestData> {
    @Override
    public ApiKeys key() {
        return ApiKeys.ALTER_PARTITION_REASSIGNMENTS;
    }

    @Override
    public CompletableFuture<AlterPartitionReassignmentsResponseData> handle(
            Request<AlterPartitionReassignmentsRequestData> request) {
        // Kafka's message for success is null, except that it is empty if nothing was asked.
        var response = new AlterPartitionReassignmentsResponseData()
                .setErrorMessage(request.body().topics().isEmpty() ? "" : null)
                .setAllowReplicationFactorChange(request.body().allowReplicationFactorChange());
        for (ReassignableTopic topic : request.body().topics()) {
            response.responses()
                    .add(new ReassignableTopicResponse()
                            .setName(topic.name())
                            .setPartitions(topic.partitions().stream()
                                    .map(each -> answer(topic.name(), each))
                                    .toList()));
        }
        return CompletableFuture.completedFuture(response);
    }

    private ReassignablePartitionResponse answer(String topic, ReassignablePartition asked) {
        var answer = new ReassignablePartitionResponse().setPartitionIndex(asked.partitionIndex());
        try {
            Partition partition = broker.topics().partition(topic, asked.partitionIndex());
            if (asked.replicas() == null) {
                throw Errors.NO_REASSIGNMENT_IN_PROGRESS.exception();
            }
            broker.topicAdmin().partitions().checkReplicas(partition.shard(), asked.replicas());
            return answer.setErrorMessage(null);
        } catch (ApiException e) {
            return answer.setErrorCode(Errors.forException(e).code()).setErrorMessage(e.getMessage());
        }
    }
}
