package io.tarry.protocol.api.topic;

import io.tarry.broker.Broker;
import io.tarry.protocol.api.support.Responses;
import io.tarry.protocol.handler.ApiHandler;
import io.tarry.protocol.handler.Request;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.errors.InvalidRequestException;
import org.apache.kafka.common.message.CreatePartitionsRequestData;
import org.apache.kafka.common.message.CreatePartitionsRequestData.CreatePartitionsAssignment;
import org.apache.kafka.common.message.CreatePartitionsRequestData.CreatePartitionsTopic;
import org.apache.kafka.common.message.CreatePartitionsResponseData;
import org.apache.kafka.common.message.CreatePartitionsResponseData.CreatePartitionsTopicResult;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.requests.ApiError;
import org.jspecify.annotations.Nullable;

/** Adds partitions to topics. */
public record CreatePartitionsHandler(Broker broker) implements ApiHandler<CreatePartitionsRequestData> {
    @Override
    public ApiKeys key() {
        return ApiKeys.CREATE_PARTITIONS;
    }

    @Override
    public CompletableFuture<CreatePartitionsResponseData> handle(Request<CreatePartitionsRequestData> request) {
        Collection<CreatePartitionsTopic> topics = request.body().topics();
        Set<String> duplicates = Responses.duplicates(topics, CreatePartitionsTopic::name);
        return Responses.forEach(Responses.distinct(topics, CreatePartitionsTopic::name), topic -> {
                    CompletableFuture<?> grown = duplicates.contains(topic.name())
                            ? CompletableFuture.failedFuture(
                                    new InvalidRequestException("The request names this topic more than once."))
                            : broker.topicAdmin()
                                    .grow(
                                            topic.name(),
                                            topic.count(),
                                            replicasOf(topic),
                                            request.body().validateOnly());
                    return grown.handle((done, failure) -> result(topic, Responses.errorOf(failure)));
                })
                .thenApply(results -> new CreatePartitionsResponseData().setResults(results));
    }

    private static @Nullable List<List<Integer>> replicasOf(CreatePartitionsTopic topic) {
        return topic.assignments() == null
                ? null
                : topic.assignments().stream()
                        .map(CreatePartitionsAssignment::brokerIds)
                        .toList();
    }

    private static CreatePartitionsTopicResult result(CreatePartitionsTopic topic, ApiError error) {
        return new CreatePartitionsTopicResult()
                .setName(topic.name())
                .setErrorCode(error.error().code())
                .setErrorMessage(error.message());
    }
}
