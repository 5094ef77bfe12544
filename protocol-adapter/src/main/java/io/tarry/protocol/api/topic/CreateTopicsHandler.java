package io.tarry.protocol.api.topic;

import io.tarry.broker.Broker;
import io.tarry.broker.topic.TopicCreation;
import io.tarry.broker.topic.TopicDefinition;
import io.tarry.protocol.api.support.Responses;
import io.tarry.protocol.handler.ApiHandler;
import io.tarry.protocol.handler.Request;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.errors.InvalidConfigurationException;
import org.apache.kafka.common.errors.InvalidReplicaAssignmentException;
import org.apache.kafka.common.errors.InvalidRequestException;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.common.message.CreateTopicsRequestData;
import org.apache.kafka.common.message.CreateTopicsRequestData.CreatableReplicaAssignment;
import org.apache.kafka.common.message.CreateTopicsRequestData.CreatableTopic;
import org.apache.kafka.common.message.CreateTopicsRequestData.CreatableTopicConfig;
import org.apache.kafka.common.message.CreateTopicsResponseData;
import org.apache.kafka.common.message.CreateTopicsResponseData.CreatableTopicConfigs;
import org.apache.kafka.common.message.CreateTopicsResponseData.CreatableTopicResult;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.requests.ApiError;

/** Creates topics independently, so that refusing one does not affect the others. */
public record CreateTopicsHandler(Broker broker) implements ApiHandler<CreateTopicsRequestData> {
    private static final int MAX_EVENT_LOOP_TOPICS = 16;

    /**
     * Limited because the result for each topic lists all its settings, so a small request can cause a large response.
     */
    private static final int MAX_TOPICS = 10_000;

    @Override
    public ApiKeys key() {
        return ApiKeys.CREATE_TOPICS;
    }

    @Override
    public CompletableFuture<CreateTopicsResponseData> handle(Request<CreateTopicsRequestData> request) {
        Collection<CreatableTopic> topics = request.body().topics();
        if (topics.size() > MAX_TOPICS) {
            throw new PolicyViolationException("Create at most " + MAX_TOPICS + " topics in one request.");
        }
        if (topics.size() > MAX_EVENT_LOOP_TOPICS && !request.onWorker()) {
            return request.retryOnWorker();
        }
        Set<String> duplicates = Responses.duplicates(topics, CreatableTopic::name);
        return Responses.forEach(
                        Responses.distinct(topics, CreatableTopic::name),
                        topic -> Responses.attempt(() -> {
                                    if (duplicates.contains(topic.name())) {
                                        throw new InvalidRequestException(
                                                "The request names this topic more than once.");
                                    }
                                    return broker.topicAdmin()
                                            .create(
                                                    toNewTopic(topic),
                                                    request.body().validateOnly());
                                })
                                .handleAsync(
                                        (created, failure) ->
                                                failure == null ? created(created) : failed(topic, failure),
                                        broker.readers()))
                .thenApply(results -> {
                    var response = new CreateTopicsResponseData();
                    response.topics().addAll(results);
                    return response;
                });
    }

    private static TopicCreation toNewTopic(CreatableTopic topic) {
        var settings = new TreeMap<String, String>();
        for (CreatableTopicConfig setting : topic.configs()) {
            if (setting.value() == null) {
                throw new InvalidConfigurationException(
                        "The setting " + setting.name() + " has no value. Give one, or leave it out.");
            }
            settings.put(setting.name(), setting.value());
        }
        var replicas = new HashMap<Integer, List<Integer>>();
        for (CreatableReplicaAssignment assignment : topic.assignments()) {
            if (replicas.put(assignment.partitionIndex(), assignment.brokerIds()) != null) {
                throw new InvalidReplicaAssignmentException(
                        "Partition " + assignment.partitionIndex() + " is assigned more than once.");
            }
        }
        return new TopicCreation(topic.name(), topic.numPartitions(), topic.replicationFactor(), replicas, settings);
    }

    private CreatableTopicResult created(TopicDefinition topic) {
        List<CreatableTopicConfigs> settings = broker.topicSettings().describe(topic.settings()).stream()
                .map(setting -> new CreatableTopicConfigs()
                        .setName(setting.name())
                        .setValue(setting.value())
                        .setConfigSource(setting.source().code()))
                .toList();
        return new CreatableTopicResult()
                .setName(topic.name())
                .setTopicId(topic.id())
                .setErrorMessage(null)
                .setNumPartitions(topic.partitionCount())
                .setReplicationFactor((short) broker.topicAdmin()
                        .partitions()
                        .replicasOf(topic.placement().shardOf(0))
                        .size())
                .setConfigs(settings);
    }

    private static CreatableTopicResult failed(CreatableTopic topic, Throwable failure) {
        ApiError error = Responses.errorOf(failure);
        return new CreatableTopicResult()
                .setName(topic.name())
                .setErrorCode(error.error().code())
                .setErrorMessage(error.message());
    }
}
