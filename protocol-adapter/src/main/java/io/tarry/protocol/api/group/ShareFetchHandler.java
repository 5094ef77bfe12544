package io.tarry.protocol.api.group;

import io.tarry.broker.access.Permissions;
import io.tarry.broker.access.Quotas;
import io.tarry.coordinator.share.SharePartitionId;
import io.tarry.coordinator.share.SharePartitionManager;
import io.tarry.coordinator.share.ShareQuery;
import io.tarry.coordinator.share.ShareRequest;
import io.tarry.coordinator.share.ShareResult;
import io.tarry.coordinator.share.state.Acknowledgement;
import io.tarry.protocol.api.support.AuthorizedRequest;
import io.tarry.protocol.api.support.QuotaThrottle;
import io.tarry.protocol.api.support.Responses;
import io.tarry.protocol.codec.RecordSlices;
import io.tarry.protocol.handler.ApiHandler;
import io.tarry.protocol.handler.Request;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.errors.InvalidRequestException;
import org.apache.kafka.common.message.ShareFetchRequestData;
import org.apache.kafka.common.message.ShareFetchResponseData;
import org.apache.kafka.common.message.ShareFetchResponseData.AcquiredRecords;
import org.apache.kafka.common.message.ShareFetchResponseData.ShareFetchableTopicResponse;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.requests.ApiError;

/**
 * Applies a share consumer's acknowledgements, and responds with slices of the log and the offsets in them that the
 * consumer has acquired.
 */
record ShareFetchHandler(SharePartitionManager sharePartitionManager, Quotas quotas)
        implements ApiHandler<ShareFetchRequestData> {
    private static final byte RECORD_LIMIT_MODE = 1;

    /** The leader id and epoch to send with NOT_LEADER_OR_FOLLOWER, which make the client refresh its metadata. */
    static final int UNKNOWN_LEADER = -1;

    private static final int MAX_REFUSAL_DELAY_MS = 1000;

    @Override
    public ApiKeys key() {
        return ApiKeys.SHARE_FETCH;
    }

    @Override
    public CompletableFuture<ShareFetchResponseData> handle(Request<ShareFetchRequestData> request) {
        var abandoned = new CompletableFuture<Boolean>();
        request.onDisconnect(() -> abandoned.complete(true));
        var origin = new SharePartitionManager.Origin(request.eventLoop(), request.connectionEnd(), abandoned);
        try {
            return sharePartitionManager
                    .fetch(
                            toRequest(request.body(), AuthorizedRequest.permissionsOf(request)),
                            toQuery(
                                    request.body(),
                                    QuotaThrottle.limitFetch(
                                            quotas, request, request.body().maxBytes())),
                            origin)
                    .thenApply(answer -> {
                        request.onRelease(answer.lease()::close);
                        long bytes = answer.parts().values().stream()
                                .mapToLong(ShareResult.Part::bytes)
                                .sum();
                        return toResponse(answer)
                                .setThrottleTimeMs(QuotaThrottle.charge(quotas, Quotas.FETCH, request, bytes));
                    });
        } catch (ApiException e) {
            ApiError error = Responses.errorOf(e);
            var refusal = new ShareFetchResponseData()
                    .setErrorCode(error.error().code())
                    .setErrorMessage(error.message());
            if (!error.is(Errors.SHARE_SESSION_LIMIT_REACHED)) {
                return CompletableFuture.completedFuture(refusal);
            }
            // Delay the error, because the client retries immediately.
            var later = new CompletableFuture<ShareFetchResponseData>();
            var unused = request.eventLoop()
                    .schedule(
                            () -> later.complete(refusal),
                            Math.min(request.body().maxWaitMs(), MAX_REFUSAL_DELAY_MS),
                            TimeUnit.MILLISECONDS);
            return later;
        }
    }

    private static ShareRequest toRequest(ShareFetchRequestData body, Permissions permissions) {
        var acknowledgements = new LinkedHashMap<SharePartitionId, List<Acknowledgement.Sent>>();
        body.topics()
                .forEach(topic -> topic.partitions()
                        .forEach(partition -> partition
                                .acknowledgementBatches()
                                .forEach(range -> acknowledgements
                                        .computeIfAbsent(
                                                new SharePartitionId(topic.topicId(), partition.partitionIndex()),
                                                id -> new ArrayList<>())
                                        .add(new Acknowledgement.Sent(
                                                range.firstOffset(), range.lastOffset(), range.acknowledgeTypes())))));
        return ShareRequest.of(
                permissions,
                body.groupId(),
                body.memberId(),
                body.shareSessionEpoch(),
                body.isRenewAck(),
                acknowledgements);
    }

    private static ShareQuery toQuery(ShareFetchRequestData body, int maxBytes) {
        if (body.isRenewAck() && (body.maxBytes() | body.minBytes() | body.maxRecords() | body.maxWaitMs()) != 0) {
            throw new InvalidRequestException(
                    "A request that renews locks fetches nothing. Set its MaxBytes, MinBytes, MaxRecords and MaxWaitMs to 0.");
        }
        var added = new ArrayList<SharePartitionId>();
        body.topics()
                .forEach(topic -> topic.partitions()
                        .forEach(each -> added.add(new SharePartitionId(topic.topicId(), each.partitionIndex()))));
        var forgotten = new ArrayList<SharePartitionId>();
        body.forgottenTopicsData()
                .forEach(topic -> topic.partitions()
                        .forEach(index -> forgotten.add(new SharePartitionId(topic.topicId(), index))));
        return new ShareQuery(
                added,
                forgotten,
                body.maxWaitMs(),
                maxBytes,
                body.maxRecords(),
                body.shareAcquireMode() == RECORD_LIMIT_MODE);
    }

    private static ShareFetchResponseData toResponse(ShareResult answer) {
        var response = new ShareFetchResponseData().setAcquisitionLockTimeoutMs(answer.lockMs());
        answer.parts().forEach((id, part) -> {
            ShareFetchableTopicResponse topic = response.responses().find(id.topicId());
            if (topic == null) {
                topic = new ShareFetchableTopicResponse().setTopicId(id.topicId());
                response.responses().add(topic);
            }
            topic.partitions().add(toPartitionData(id, part));
        });
        return response;
    }

    private static ShareFetchResponseData.PartitionData toPartitionData(SharePartitionId id, ShareResult.Part part) {
        var data = new ShareFetchResponseData.PartitionData()
                .setPartitionIndex(id.index())
                .setErrorCode(part.fetchError().error().code())
                .setErrorMessage(part.fetchError().message())
                .setAcknowledgeErrorCode(part.acknowledgeError().error().code())
                .setAcknowledgeErrorMessage(part.acknowledgeError().message())
                .setRecords(new RecordSlices(part.batches(), part.bytes()))
                .setAcquiredRecords(part.acquired().stream()
                        .map(range -> new AcquiredRecords()
                                .setFirstOffset(range.firstOffset())
                                .setLastOffset(range.lastOffset())
                                .setDeliveryCount((short) range.deliveries()))
                        .toList());
        if (part.fetchError().is(Errors.NOT_LEADER_OR_FOLLOWER)
                || part.acknowledgeError().is(Errors.NOT_LEADER_OR_FOLLOWER)) {
            data.currentLeader().setLeaderId(UNKNOWN_LEADER).setLeaderEpoch(UNKNOWN_LEADER);
        }
        return data;
    }
}
