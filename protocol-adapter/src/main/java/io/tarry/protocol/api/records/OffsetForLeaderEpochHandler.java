package io.tarry.protocol.api.records;

import io.tarry.broker.Broker;
import io.tarry.broker.fetch.EpochEnd;
import io.tarry.protocol.handler.ApiHandler;
import io.tarry.protocol.handler.Request;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.message.OffsetForLeaderEpochRequestData;
import org.apache.kafka.common.message.OffsetForLeaderEpochRequestData.OffsetForLeaderPartition;
import org.apache.kafka.common.message.OffsetForLeaderEpochRequestData.OffsetForLeaderTopic;
import org.apache.kafka.common.message.OffsetForLeaderEpochResponseData;
import org.apache.kafka.common.message.OffsetForLeaderEpochResponseData.EpochEndOffset;
import org.apache.kafka.common.message.OffsetForLeaderEpochResponseData.OffsetForLeaderTopicResult;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;

/**
 * Returns the end offset of an earlier leader epoch, so that a consumer can detect that it has read records which were
 * later lost, as in a power cut.
 */
public record OffsetForLeaderEpochHandler(Broker broker) implements ApiHandler<OffsetForLeaderEpochRequestData> {
    @Override
    public ApiKeys key() {
        return ApiKeys.OFFSET_FOR_LEADER_EPOCH;
    }

    @Override
    public CompletableFuture<OffsetForLeaderEpochResponseData> handle(
            Request<OffsetForLeaderEpochRequestData> request) {
        return CompletableFuture.supplyAsync(() -> answer(request.body()), broker.readers());
    }

    private OffsetForLeaderEpochResponseData answer(OffsetForLeaderEpochRequestData body) {
        var response = new OffsetForLeaderEpochResponseData();
        for (OffsetForLeaderTopic topic : body.topics()) {
            List<EpochEndOffset> ends = topic.partitions().stream()
                    .map(query -> answer(topic.topic(), query))
                    .toList();
            response.topics()
                    .add(new OffsetForLeaderTopicResult()
                            .setTopic(topic.topic())
                            .setPartitions(ends));
        }
        return response;
    }

    private EpochEndOffset answer(String topic, OffsetForLeaderPartition query) {
        var answer = new EpochEndOffset().setPartition(query.partition());
        try {
            EpochEnd end = broker.router().led(topic, query.partition()).read((offsets, partition) -> {
                offsets.checkLeaderEpoch(query.currentLeaderEpoch());
                return offsets.endOfEpoch(partition, query.leaderEpoch());
            });
            return answer.setLeaderEpoch(end.leaderEpoch()).setEndOffset(end.endOffset());
        } catch (ApiException e) {
            return answer.setErrorCode(Errors.forException(e).code());
        }
    }
}
