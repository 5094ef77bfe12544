package io.tarry.protocol.api.admin;

import io.tarry.broker.Broker;
import io.tarry.broker.topic.Topic;
import io.tarry.protocol.handler.ApiHandler;
import io.tarry.protocol.handler.Request;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.message.AlterReplicaLogDirsRequestData;
import org.apache.kafka.common.message.AlterReplicaLogDirsRequestData.AlterReplicaLogDir;
import org.apache.kafka.common.message.AlterReplicaLogDirsRequestData.AlterReplicaLogDirTopic;
import org.apache.kafka.common.message.AlterReplicaLogDirsResponseData;
import org.apache.kafka.common.message.AlterReplicaLogDirsResponseData.AlterReplicaLogDirPartitionResult;
import org.apache.kafka.common.message.AlterReplicaLogDirsResponseData.AlterReplicaLogDirTopicResult;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;

/**
 * Responds like a Kafka broker with one log directory. A move to the data folder succeeds, because every partition is
 * there already. Any other folder gets LOG_DIR_NOT_FOUND.
 */
record AlterReplicaLogDirsHandler(Broker broker) implements ApiHandler<AlterReplicaLogDirsRequestData> {
    @Override
    public ApiKeys key() {
        return ApiKeys.ALTER_REPLICA_LOG_DIRS;
    }

    @Override
    public CompletableFuture<AlterReplicaLogDirsResponseData> handle(Request<AlterReplicaLogDirsRequestData> request) {
        // A partition that is named under several folders gets one result, for the last of those folders.
        var errorsByTopic = new LinkedHashMap<String, Map<Integer, Errors>>();
        for (AlterReplicaLogDir folder : request.body().dirs()) {
            boolean isDataFolder =
                    folder.path().equals(broker.storeStatus().folder().toString());
            for (AlterReplicaLogDirTopic asked : folder.topics()) {
                for (int index : asked.partitions()) {
                    errorsByTopic
                            .computeIfAbsent(asked.name(), name -> new LinkedHashMap<>())
                            .put(
                                    index,
                                    isDataFolder ? errorForDataFolder(asked.name(), index) : Errors.LOG_DIR_NOT_FOUND);
                }
            }
        }
        var response = new AlterReplicaLogDirsResponseData();
        errorsByTopic.forEach((name, errors) -> {
            var topic = new AlterReplicaLogDirTopicResult().setTopicName(name);
            errors.forEach((index, error) -> topic.partitions()
                    .add(new AlterReplicaLogDirPartitionResult()
                            .setPartitionIndex(index)
                            .setErrorCode(error.code())));
            response.results().add(topic);
        });
        return CompletableFuture.completedFuture(response);
    }

    private Errors errorForDataFolder(String topicName, int index) {
        Topic topic = broker.topics().named(topicName);
        return topic == null || topic.partition(index) == null ? Errors.UNKNOWN_TOPIC_OR_PARTITION : Errors.NONE;
    }
}
