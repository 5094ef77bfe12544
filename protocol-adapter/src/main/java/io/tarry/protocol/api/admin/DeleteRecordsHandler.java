package io.tarry.protocol.api.admin;

import io.tarry.broker.Broker;
import io.tarry.broker.PartitionRouter;
import io.tarry.protocol.api.support.Responses;
import io.tarry.protocol.handler.ApiHandler;
import io.tarry.protocol.handler.Request;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.message.DeleteRecordsRequestData;
import org.apache.kafka.common.message.DeleteRecordsRequestData.DeleteRecordsPartition;
import org.apache.kafka.common.message.DeleteRecordsRequestData.DeleteRecordsTopic;
import org.apache.kafka.common.message.DeleteRecordsResponseData;
import org.apache.kafka.common.message.DeleteRecordsResponseData.DeleteRecordsPartitionResult;
import org.apache.kafka.common.message.DeleteRecordsResponseData.DeleteRecordsTopicResult;
import org.apache.kafka.common.protocol.ApiKeys;

/** Deletes records by advancing the start offsets of partitions. */
record DeleteRecordsHandler(Broker broker) implements ApiHandler<DeleteRecordsRequestData> {
    @Override
    public ApiKeys key() {
        return ApiKeys.DELETE_RECORDS;
    }

    @Override
    public CompletableFuture<DeleteRecordsResponseData> handle(Request<DeleteRecordsRequestData> request) {
        return Responses.forEach(request.body().topics(), this::trim).thenApply(topics -> {
            var response = new DeleteRecordsResponseData();
            response.topics().addAll(topics);
            return response;
        });
    }

    private CompletableFuture<DeleteRecordsTopicResult> trim(DeleteRecordsTopic topic) {
        return Responses.forEach(topic.partitions(), partition -> trim(topic.name(), partition))
                .thenApply(partitions -> {
                    var result = new DeleteRecordsTopicResult().setName(topic.name());
                    result.partitions().addAll(partitions);
                    return result;
                });
    }

    private CompletableFuture<DeleteRecordsPartitionResult> trim(String topic, DeleteRecordsPartition asked) {
        return Responses.attempt(() -> {
                    PartitionRouter.Led led = broker.router().led(topic, asked.partitionIndex());
                    return led.broker().topicAdmin().partitions().deleteBefore(led.partition(), asked.offset());
                })
                .handle((startOffset, failure) -> new DeleteRecordsPartitionResult()
                        .setPartitionIndex(asked.partitionIndex())
                        .setLowWatermark(failure == null ? startOffset : -1)
                        .setErrorCode(Responses.errorOf(failure).error().code()));
    }
}
