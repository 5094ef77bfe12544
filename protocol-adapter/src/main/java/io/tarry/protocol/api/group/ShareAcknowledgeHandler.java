package io.tarry.protocol.api.group;

import io.tarry.broker.access.Permissions;
import io.tarry.coordinator.share.SharePartitionId;
import io.tarry.coordinator.share.SharePartitionManager;
import io.tarry.coordinator.share.ShareRequest;
import io.tarry.coordinator.share.ShareResult;
import io.tarry.coordinator.share.state.Acknowledgement;
import io.tarry.protocol.api.support.AuthorizedRequest;
import io.tarry.protocol.handler.ApiHandler;
import io.tarry.protocol.handler.Request;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.message.ShareAcknowledgeRequestData;
import org.apache.kafka.common.message.ShareAcknowledgeResponseData;
import org.apache.kafka.common.message.ShareAcknowledgeResponseData.ShareAcknowledgeTopicResponse;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.requests.ApiError;

/** Applies a share consumer's acknowledgements. */
record ShareAcknowledgeHandler(SharePartitionManager sharePartitionManager)
        implements ApiHandler<ShareAcknowledgeRequestData> {
    @Override
    public ApiKeys key() {
        return ApiKeys.SHARE_ACKNOWLEDGE;
    }

    @Override
    public CompletableFuture<ShareAcknowledgeResponseData> handle(Request<ShareAcknowledgeRequestData> request) {
        return sharePartitionManager
                .acknowledge(toRequest(request.body(), AuthorizedRequest.permissionsOf(request)))
                .thenApply(ShareAcknowledgeHandler::toResponse);
    }

    private static ShareRequest toRequest(ShareAcknowledgeRequestData body, Permissions permissions) {
        var acknowledgements = new LinkedHashMap<SharePartitionId, List<Acknowledgement.Sent>>();
        body.topics()
                .forEach(topic -> topic.partitions()
                        .forEach(partition -> acknowledgements.put(
                                new SharePartitionId(topic.topicId(), partition.partitionIndex()),
                                partition.acknowledgementBatches().stream()
                                        .map(range -> new Acknowledgement.Sent(
                                                range.firstOffset(), range.lastOffset(), range.acknowledgeTypes()))
                                        .toList())));
        return ShareRequest.of(
                permissions,
                body.groupId(),
                body.memberId(),
                body.shareSessionEpoch(),
                body.isRenewAck(),
                acknowledgements);
    }

    private static ShareAcknowledgeResponseData toResponse(ShareResult answer) {
        var response = new ShareAcknowledgeResponseData().setAcquisitionLockTimeoutMs(answer.lockMs());
        answer.parts().forEach((id, part) -> {
            ShareAcknowledgeTopicResponse topic = response.responses().find(id.topicId());
            if (topic == null) {
                topic = new ShareAcknowledgeTopicResponse().setTopicId(id.topicId());
                response.responses().add(topic);
            }
            ApiError error = part.acknowledgeError();
            var data = new ShareAcknowledgeResponseData.PartitionData()
                    .setPartitionIndex(id.index())
                    .setErrorCode(error.error().code())
                    .setErrorMessage(error.message());
            if (error.is(Errors.NOT_LEADER_OR_FOLLOWER)) {
                data.currentLeader()
                        .setLeaderId(ShareFetchHandler.UNKNOWN_LEADER)
                        .setLeaderEpoch(ShareFetchHandler.UNKNOWN_LEADER);
            }
            topic.partitions().add(data);
        });
        return response;
    }
}
