package io.tarry.protocol.api.topic;

import io.tarry.broker.Broker;
import io.tarry.broker.topic.TopicDefinition;
import io.tarry.protocol.api.support.Responses;
import io.tarry.protocol.handler.ApiHandler;
import io.tarry.protocol.handler.Request;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.errors.InvalidRequestException;
import org.apache.kafka.common.message.DeleteTopicsRequestData;
import org.apache.kafka.common.message.DeleteTopicsRequestData.DeleteTopicState;
import org.apache.kafka.common.message.DeleteTopicsResponseData;
import org.apache.kafka.common.message.DeleteTopicsResponseData.DeletableTopicResult;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.requests.ApiError;

/** Deletes topics, by name or by id. */
public record DeleteTopicsHandler(Broker broker) implements ApiHandler<DeleteTopicsRequestData> {
    @Override
    public ApiKeys key() {
        return ApiKeys.DELETE_TOPICS;
    }

    @Override
    public CompletableFuture<DeleteTopicsResponseData> handle(Request<DeleteTopicsRequestData> request) {
        List<DeleteTopicState> topics = Stream.concat(
                        request.body().topicNames().stream().map(name -> new DeleteTopicState().setName(name)),
                        request.body().topics().stream())
                .toList();
        Set<String> duplicates = Responses.duplicates(topics, DeleteTopicState::toString);
        return Responses.forEach(
                        Responses.distinct(topics, DeleteTopicState::toString),
                        topic -> Responses.attempt(() -> delete(topic, duplicates))
                                .handle((deleted, failure) -> failure == null
                                        ? new DeletableTopicResult()
                                                .setName(deleted.name())
                                                .setTopicId(deleted.id())
                                        : failed(topic, Responses.errorOf(failure))))
                .thenApply(results -> {
                    var response = new DeleteTopicsResponseData();
                    response.responses().addAll(results);
                    return response;
                });
    }

    private CompletableFuture<TopicDefinition> delete(DeleteTopicState topic, Set<String> duplicates) {
        boolean hasId = !topic.topicId().equals(Uuid.ZERO_UUID);
        if (hasId == (topic.name() != null)) {
            throw new InvalidRequestException("Give either the topic's name or its id.");
        }
        if (duplicates.contains(topic.toString())) {
            throw new InvalidRequestException("The request names this topic more than once.");
        }
        return hasId
                ? broker.topicAdmin().delete(topic.topicId())
                : broker.topicAdmin().delete(topic.name());
    }

    private static DeletableTopicResult failed(DeleteTopicState topic, ApiError error) {
        return new DeletableTopicResult()
                .setName(topic.name())
                .setTopicId(topic.topicId())
                .setErrorCode(error.error().code())
                .setErrorMessage(error.message());
    }
}
