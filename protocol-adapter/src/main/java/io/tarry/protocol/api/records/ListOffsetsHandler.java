package io.tarry.protocol.api.records;

import io.tarry.broker.Broker;
import io.tarry.broker.fetch.OffsetLookup;
import io.tarry.broker.topic.Partition;
import io.tarry.protocol.api.support.Responses;
import io.tarry.protocol.handler.ApiHandler;
import io.tarry.protocol.handler.Request;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.message.ListOffsetsRequestData;
import org.apache.kafka.common.message.ListOffsetsRequestData.ListOffsetsPartition;
import org.apache.kafka.common.message.ListOffsetsRequestData.ListOffsetsTopic;
import org.apache.kafka.common.message.ListOffsetsResponseData;
import org.apache.kafka.common.message.ListOffsetsResponseData.ListOffsetsPartitionResponse;
import org.apache.kafka.common.message.ListOffsetsResponseData.ListOffsetsTopicResponse;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.requests.ListOffsetsRequest;

/** Finds offsets by time, on a reader thread. */
public record ListOffsetsHandler(Broker broker) implements ApiHandler<ListOffsetsRequestData> {
    private static final short FIRST_VERSION_WITH_EPOCH = 4;

    /** The special negative timestamps, each with the first request version that supports it. */
    private static final Map<Long, Integer> FIRST_VERSION_BY_SPECIAL_TIMESTAMP = Map.of(
            ListOffsetsRequest.LATEST_TIMESTAMP, 1,
            ListOffsetsRequest.EARLIEST_TIMESTAMP, 1,
            ListOffsetsRequest.MAX_TIMESTAMP, 7,
            ListOffsetsRequest.EARLIEST_LOCAL_TIMESTAMP, 8,
            ListOffsetsRequest.LATEST_TIERED_TIMESTAMP, 9,
            ListOffsetsRequest.EARLIEST_PENDING_UPLOAD_TIMESTAMP, 11);

    @Override
    public ApiKeys key() {
        return ApiKeys.LIST_OFFSETS;
    }

    @Override
    public CompletableFuture<ListOffsetsResponseData> handle(Request<ListOffsetsRequestData> request) {
        return CompletableFuture.supplyAsync(() -> answer(request.body(), request.version()), broker.readers());
    }

    private ListOffsetsResponseData answer(ListOffsetsRequestData body, short version) {
        List<TopicPartition> asked = body.topics().stream()
                .flatMap(topic -> topic.partitions().stream()
                        .map(each -> new TopicPartition(topic.name(), each.partitionIndex())))
                .toList();
        Set<String> duplicates = Responses.duplicates(asked, TopicPartition::toString);
        boolean committedOnly = body.isolationLevel() == IsolationLevel.READ_COMMITTED.id();
        var response = new ListOffsetsResponseData();
        for (ListOffsetsTopic topic : body.topics()) {
            var topicResponse = new ListOffsetsTopicResponse().setName(topic.name());
            response.topics().add(topicResponse);
            for (ListOffsetsPartition query :
                    Responses.distinct(topic.partitions(), ListOffsetsPartition::partitionIndex)) {
                var answer = new ListOffsetsPartitionResponse().setPartitionIndex(query.partitionIndex());
                topicResponse.partitions().add(answer);
                try {
                    if (duplicates.contains(new TopicPartition(topic.name(), query.partitionIndex()).toString())) {
                        throw Errors.INVALID_REQUEST.exception();
                    }
                    OffsetLookup.Found found = find(topic.name(), query, committedOnly, version);
                    answer.setOffset(found.offset()).setTimestamp(found.timestamp());
                    if (version >= FIRST_VERSION_WITH_EPOCH) {
                        answer.setLeaderEpoch(found.leaderEpoch());
                    }
                } catch (ApiException e) {
                    answer.setErrorCode(Errors.forException(e).code());
                }
            }
        }
        return response;
    }

    private OffsetLookup.Found find(String topic, ListOffsetsPartition query, boolean committedOnly, short version) {
        long timestamp = query.timestamp();
        if (timestamp < 0 && version < FIRST_VERSION_BY_SPECIAL_TIMESTAMP.getOrDefault(timestamp, Integer.MAX_VALUE)) {
            throw Errors.UNSUPPORTED_VERSION.exception();
        }
        return broker.router()
                .led(topic, query.partitionIndex())
                .read((offsets, partition) -> find(offsets, partition, query, committedOnly));
    }

    private static OffsetLookup.Found find(
            OffsetLookup offsets, Partition partition, ListOffsetsPartition query, boolean committedOnly) {
        long timestamp = query.timestamp();
        offsets.checkLeaderEpoch(query.currentLeaderEpoch());
        if (timestamp >= 0) {
            return offsets.firstAtOrAfter(partition, timestamp).ifReadable(partition, committedOnly);
        } else if (timestamp == ListOffsetsRequest.LATEST_TIMESTAMP) {
            return offsets.latest(partition, committedOnly);
        } else if (timestamp == ListOffsetsRequest.EARLIEST_TIMESTAMP
                || timestamp == ListOffsetsRequest.EARLIEST_LOCAL_TIMESTAMP) {
            return offsets.earliest(partition);
        } else if (timestamp == ListOffsetsRequest.MAX_TIMESTAMP) {
            return offsets.latestByTimestamp(partition).ifReadable(partition, committedOnly);
        }
        return OffsetLookup.Found.NOTHING; // The remaining special timestamps are for tiered storage.
    }
}
