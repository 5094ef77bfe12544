package io.tarry.protocol.api.records;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.tarry.broker.Broker;
import io.tarry.broker.access.Quotas;
import io.tarry.broker.fetch.EpochEnd;
import io.tarry.broker.fetch.FetchQuery;
import io.tarry.broker.fetch.FetchResult;
import io.tarry.broker.fetch.LongPoll;
import io.tarry.broker.fetch.ReadRouting;
import io.tarry.broker.txn.AbortedRange;
import io.tarry.protocol.api.support.AuthorizedRequest;
import io.tarry.protocol.api.support.QuotaThrottle;
import io.tarry.protocol.codec.RecordSlices;
import io.tarry.protocol.handler.ApiHandler;
import io.tarry.protocol.handler.Request;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FetchRequestData.FetchPartition;
import org.apache.kafka.common.message.FetchRequestData.FetchTopic;
import org.apache.kafka.common.message.FetchRequestData.ForgottenTopic;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.message.FetchResponseData.EpochEndOffset;
import org.apache.kafka.common.message.FetchResponseData.FetchableTopicResponse;
import org.apache.kafka.common.message.FetchResponseData.PartitionData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;

/** Serves consumers' fetches with slices of the log, which stay mapped until they have been sent. */
public record FetchHandler(Broker broker) implements ApiHandler<FetchRequestData> {
    private static final short FIRST_VERSION_WITH_ZSTD = 10;
    private static final short FIRST_VERSION_WITH_TOPIC_IDS = 13;

    private static final Set<Errors> REFUSED_UNREAD =
            EnumSet.of(Errors.UNKNOWN_TOPIC_OR_PARTITION, Errors.UNKNOWN_TOPIC_ID, Errors.TOPIC_AUTHORIZATION_FAILED);

    @Override
    public ApiKeys key() {
        return ApiKeys.FETCH;
    }

    @Override
    public CompletableFuture<FetchResponseData> handle(Request<FetchRequestData> request) {
        String rack = request.body().rackId();

        FetchQuery query = toQuery(
                request.body(),
                request.version(),
                rack.isEmpty() ? ReadRouting.LEADER_ONLY : new RackRouting(broker, rack, request.listenerName()),
                QuotaThrottle.limitFetch(
                        broker.access().quotas(), request, request.body().maxBytes()));
        LongPoll<FetchResult> fetch;
        try {
            fetch = broker.fetchManager().start(query, AuthorizedRequest.permissionsOf(request), request.eventLoop());
        } catch (ApiException sessionError) {
            return completedFuture(new FetchResponseData()
                    .setErrorCode(Errors.forException(sessionError).code()));
        }
        request.onDisconnect(fetch::abandon);
        return fetch.result().thenApply(result -> {
            request.onRelease(result.lease()::close);
            return toResponse(result, query.committedOnly()).setThrottleTimeMs(throttle(request, result));
        });
    }

    private int throttle(Request<?> request, FetchResult result) {
        long bytes = 0;
        for (FetchResult.Part part : result.parts()) {
            bytes += part.bytes();
        }
        return QuotaThrottle.charge(broker.access().quotas(), Quotas.FETCH, request, bytes);
    }

    private static FetchQuery toQuery(FetchRequestData body, short version, ReadRouting routing, int maxBytes) {
        var positions = new ArrayList<FetchQuery.Position>();
        for (FetchTopic topic : body.topics()) {
            for (FetchPartition partition : topic.partitions()) {
                positions.add(new FetchQuery.Position(
                        new FetchQuery.Key(topic.topicId(), topic.topic(), partition.partition()),
                        partition.fetchOffset(),
                        partition.partitionMaxBytes(),
                        partition.currentLeaderEpoch(),
                        partition.lastFetchedEpoch()));
            }
        }
        var forgotten = new ArrayList<FetchQuery.Key>();
        for (ForgottenTopic topic : body.forgottenTopicsData()) {
            topic.partitions()
                    .forEach(index -> forgotten.add(new FetchQuery.Key(topic.topicId(), topic.topic(), index)));
        }
        return new FetchQuery(
                body.sessionId(),
                body.sessionEpoch(),
                version >= FIRST_VERSION_WITH_TOPIC_IDS,
                version >= FIRST_VERSION_WITH_ZSTD,
                body.isolationLevel() == IsolationLevel.READ_COMMITTED.id(),
                routing,
                body.maxWaitMs(),
                body.minBytes(),
                maxBytes,
                positions,
                forgotten);
    }

    private static FetchResponseData toResponse(FetchResult result, boolean readCommitted) {
        var response = new FetchResponseData().setSessionId(result.sessionId());
        FetchableTopicResponse topic = null;
        for (FetchResult.Part part : result.parts()) {
            FetchQuery.Key key = part.key();
            if (topic == null
                    || !topic.topicId().equals(key.topicId())
                    || !topic.topic().equals(key.topicName())) {
                topic = new FetchableTopicResponse().setTopic(key.topicName()).setTopicId(key.topicId());
                response.responses().add(topic);
            }
            topic.partitions().add(toPartitionData(part, readCommitted));
        }
        return response;
    }

    private static PartitionData toPartitionData(FetchResult.Part part, boolean readCommitted) {
        var data = new PartitionData()
                .setPartitionIndex(part.key().partition())
                .setErrorCode(part.error().code())
                .setHighWatermark(part.endOffset())
                .setLastStableOffset(part.stableOffset())
                .setLogStartOffset(part.startOffset())
                .setPreferredReadReplica(part.preferredNode())
                .setRecords(new RecordSlices(part.batches(), part.bytes()));
        // Match Kafka, which sends an empty list for a partition that it refuses before reading the log, and null for
        // other errors.
        boolean listsAborted = part.error() == Errors.NONE ? readCommitted : REFUSED_UNREAD.contains(part.error());
        if (!listsAborted) {
            data.setAbortedTransactions(null);
        }
        for (AbortedRange range : part.aborted()) {
            data.abortedTransactions()
                    .add(new FetchResponseData.AbortedTransaction()
                            .setProducerId(range.producerId())
                            .setFirstOffset(range.firstOffset()));
        }
        EpochEnd divergence = part.divergence();
        if (divergence != null) {
            data.setDivergingEpoch(
                    new EpochEndOffset().setEpoch(divergence.leaderEpoch()).setEndOffset(divergence.endOffset()));
        }
        return data;
    }
}
