package io.tarry.protocol.api.admin;

import io.tarry.broker.Broker;
import io.tarry.broker.PartitionRouter;
import io.tarry.broker.producer.ActiveProducer;
import io.tarry.broker.producer.ProducerBatch;
import io.tarry.broker.topic.TopicNames;
import io.tarry.protocol.api.support.Responses;
import io.tarry.protocol.handler.ApiHandler;
import io.tarry.protocol.handler.Request;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.message.DescribeProducersRequestData;
import org.apache.kafka.common.message.DescribeProducersRequestData.TopicRequest;
import org.apache.kafka.common.message.DescribeProducersResponseData;
import org.apache.kafka.common.message.DescribeProducersResponseData.PartitionResponse;
import org.apache.kafka.common.message.DescribeProducersResponseData.ProducerState;
import org.apache.kafka.common.message.DescribeProducersResponseData.TopicResponse;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.requests.ApiError;

/** Lists the active idempotent producers of partitions. */
record DescribeProducersHandler(Broker broker) implements ApiHandler<DescribeProducersRequestData> {
    @Override
    public ApiKeys key() {
        return ApiKeys.DESCRIBE_PRODUCERS;
    }

    @Override
    public CompletableFuture<DescribeProducersResponseData> handle(Request<DescribeProducersRequestData> request) {
        return Responses.forEach(Responses.distinct(request.body().topics(), TopicRequest::name), this::describe)
                .thenApply(topics -> new DescribeProducersResponseData().setTopics(topics));
    }

    private CompletableFuture<TopicResponse> describe(TopicRequest topic) {
        return Responses.forEach(new LinkedHashSet<>(topic.partitionIndexes()), index -> describe(topic.name(), index))
                .thenApply(
                        partitions -> new TopicResponse().setName(topic.name()).setPartitions(partitions));
    }

    private CompletableFuture<PartitionResponse> describe(String topic, int index) {
        return Responses.attempt(() -> {
                    TopicNames.checkLegal(topic);
                    PartitionRouter.Led led = broker.router().led(topic, index);
                    return led.broker().topicAdmin().partitions().producersOf(led.partition());
                })
                .handle((producers, failure) -> {
                    ApiError error = Responses.errorOf(failure);
                    return new PartitionResponse()
                            .setPartitionIndex(index)
                            .setErrorCode(error.error().code())
                            .setErrorMessage(error.message())
                            .setActiveProducers(
                                    failure == null
                                            ? producers.stream()
                                                    .map(DescribeProducersHandler::toState)
                                                    .toList()
                                            : List.of());
                });
    }

    private static ProducerState toState(ActiveProducer producer) {
        ProducerBatch last = producer.lastBatch();
        return new ProducerState()
                .setProducerId(last.producerId())
                .setProducerEpoch(last.epoch())
                .setLastSequence(last.lastSequence())
                .setLastTimestamp(last.timestamp())
                .setCurrentTxnStartOffset(producer.transactionStartOffset())
                .setCoordinatorEpoch(-1);
    }
}
