package io.tarry.relay.kafka;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.tarry.store.env.Clock;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.clients.ApiVersions;
import org.apache.kafka.clients.ClientResponse;
import org.apache.kafka.clients.ClientUtils;
import org.apache.kafka.clients.CommonClientConfigs;
import org.apache.kafka.clients.Metadata;
import org.apache.kafka.clients.NetworkClient;
import org.apache.kafka.clients.NetworkClientUtils;
import org.apache.kafka.clients.admin.AdminClientConfig;
import org.apache.kafka.common.Cluster;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.internals.ClusterResourceListeners;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.metrics.Metrics;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.requests.FetchRequest;
import org.apache.kafka.common.requests.FetchResponse;
import org.apache.kafka.common.requests.MetadataRequest;
import org.apache.kafka.common.utils.Time;
import org.apache.kafka.common.utils.internals.LogContext;

/**
 * Fetches the inbox's batches from the leaders of its partitions. One thread owns it.
 *
 * <p>It uses the network client under Kafka's consumer, and not the consumer itself. That decompresses without a limit, so one small record in the
 * inbox could exhaust the heap at every start. It also hides the high watermark of each response, on which the release horizon rests.
 */
public final class InboxFetcher implements AutoCloseable {

    /**
     * One partition's part of a response.
     *
     * @param batches whole batches, and perhaps the start of one more
     * @param askedAtMs when the request was sent. Every record that Kafka had acknowledged by then is below the high watermark.
     */
    public record Part(
            int partition,
            ByteBuffer batches,
            List<FetchResponseData.AbortedTransaction> aborted,
            long highWatermark,
            long askedAtMs) {}

    /** Thrown if the inbox has been deleted, has new partitions or lacks a fetched offset. The positions then have to be checked again. */
    public static final class InboxChangedException extends KafkaException {
        InboxChangedException(String message) {
            super(message);
        }
    }

    /** On an idle inbox, the relay knows that it has read everything up to at most twice this long ago. */
    private static final int MAX_WAIT_MS = 250;

    private static final int MAX_RESPONSE_BYTES = 1 << 20;
    private static final long METADATA_MAX_AGE_MS = 2000;
    private static final long RETRY_BACKOFF_MS = 100;

    /** After a response that was not full, the next fetch waits this long. Each costs a write to the log, however few records it brings. */
    private static final long LINGER_MS = 10;

    private static final short LAST_VERSION_WITH_TOPIC_NAMES = 12;

    private final KafkaCluster kafka;
    private final KafkaTopic inbox;
    private final Clock clock;
    private final Metrics metrics = new Metrics();
    private final Metadata metadata = new InboxMetadata();
    private final NetworkClient client;

    /** The partitions that are in a request, each with the time at which that was sent. */
    private final Map<Integer, Long> askedAtMs = new HashMap<>();

    /** For each partition, when it was last fetched without an error. */
    private final long[] answeredAtNs;

    private long fetchAtNs;

    /** {@code clock} gives the times in each {@link Part}. */
    public InboxFetcher(KafkaCluster kafka, String clientId, KafkaTopic inbox, Clock clock) {
        this.kafka = kafka;
        this.inbox = inbox;
        this.clock = clock;
        var config = new AdminClientConfig(kafka.clientSettings(clientId));
        List<String> servers = config.getList(CommonClientConfigs.BOOTSTRAP_SERVERS_CONFIG);
        ClientUtils.maybeBootstrapMetadataSynchronously(config, servers, metadata);
        client = ClientUtils.createNetworkClient(
                config,
                servers,
                metrics,
                "inbox",
                new LogContext(),
                new ApiVersions(),
                Time.SYSTEM,
                /* maxInFlightRequestsPerConnection= */ 2,
                metadata,
                /* throttleTimeSensor= */ null,
                /* clientTelemetrySender= */ null);
        fetchAtNs = clock.monotonicNs();
        answeredAtNs = new long[inbox.partitionCount()];
        Arrays.fill(answeredAtNs, fetchAtNs);
    }

    /** Asks for the records from these offsets, and returns what arrives within a short wait. An offset may move only past what was returned. */
    public List<Part> poll(Map<Integer, Long> nextOffsets) {
        checkHealth();
        long waitNs = fetchAtNs - clock.monotonicNs();
        if (waitNs <= 0) {
            sendFetches(nextOffsets);
        }
        long timeoutMs = waitNs <= 0 ? RETRY_BACKOFF_MS : TimeUnit.NANOSECONDS.toMillis(waitNs) + 1;
        var parts = new ArrayList<Part>();
        for (ClientResponse response : client.poll(timeoutMs, Time.SYSTEM.milliseconds())) {
            if (response.requestHeader().apiKey() == ApiKeys.FETCH) {
                receive(response, parts);
            }
        }
        if (!parts.isEmpty()
                && parts.stream().mapToInt(part -> part.batches().limit()).sum() < MAX_RESPONSE_BYTES / 2) {
            waitBeforeFetching(LINGER_MS);
        }
        return parts;
    }

    private void checkHealth() {
        metadata.maybeThrowAnyException();
        Cluster cluster = metadata.fetch();
        Integer partitionCount = cluster.partitionCountForTopic(inbox.name());
        if (partitionCount != null
                && (partitionCount > inbox.partitionCount()
                        || !cluster.topicId(inbox.name()).equals(inbox.id()))) {
            throw new InboxChangedException("The inbox has new partitions, or has been created again.");
        }
        long nowNs = clock.monotonicNs();
        for (long atNs : answeredAtNs) {
            if (nowNs - atNs > TimeUnit.MILLISECONDS.toNanos(KafkaCluster.TIMEOUT_MS)) {
                throw kafka.noAnswer();
            }
        }
    }

    private void sendFetches(Map<Integer, Long> nextOffsets) {
        var byLeader = new HashMap<Node, Map<TopicPartition, FetchRequest.PartitionData>>();
        var partitions = new ArrayList<>(nextOffsets.keySet());
        Collections.shuffle(partitions); // The first partitions of a request may fill the response.
        for (int index : partitions) {
            var partition = new TopicPartition(inbox.name(), index);
            Metadata.LeaderAndEpoch leader = metadata.currentLeader(partition);
            if (leader.leader.isEmpty()) {
                metadata.requestUpdate(/* resetEquivalentResponseBackoff= */ false);
            } else if (!askedAtMs.containsKey(index)) {
                byLeader.computeIfAbsent(leader.leader.get(), first -> new LinkedHashMap<>())
                        .put(
                                partition,
                                new FetchRequest.PartitionData(
                                        inbox.id(),
                                        requireNonNull(nextOffsets.get(index)),
                                        FetchRequest.INVALID_LOG_START_OFFSET,
                                        MAX_RESPONSE_BYTES,
                                        leader.epoch));
            }
        }
        byLeader.forEach(this::sendFetch);
    }

    private void sendFetch(Node leader, Map<TopicPartition, FetchRequest.PartitionData> partitions) {
        long nowMs = Time.SYSTEM.milliseconds();
        if (!client.ready(leader, nowMs)) {
            NetworkClientUtils.maybeThrowAuthFailure(client, leader);
            return;
        }
        short version =
                inbox.id().equals(Uuid.ZERO_UUID) ? LAST_VERSION_WITH_TOPIC_NAMES : ApiKeys.FETCH.latestVersion();
        var fetch = FetchRequest.Builder.forConsumer(version, MAX_WAIT_MS, /* minBytes= */ 1, partitions)
                .isolationLevel(IsolationLevel.READ_COMMITTED)
                .setMaxBytes(MAX_RESPONSE_BYTES);
        partitions.keySet().forEach(partition -> askedAtMs.put(partition.partition(), clock.wallMs()));
        client.send(
                client.newClientRequest(
                        leader.idString(),
                        fetch,
                        nowMs,
                        /* expectResponse= */ true,
                        KafkaCluster.TIMEOUT_MS,
                        response -> {
                            if (!(response.responseBody() instanceof FetchResponse answer)
                                    || answer.error() != Errors.NONE) {
                                partitions.keySet().forEach(partition -> askedAtMs.remove(partition.partition()));
                                retryLater();
                            }
                        }),
                nowMs);
    }

    private void receive(ClientResponse response, List<Part> parts) {
        if (response.versionMismatch() != null) {
            throw response.versionMismatch();
        }
        if (response.responseBody() instanceof FetchResponse answer) {
            answer.data().responses().stream()
                    .flatMap(topic -> topic.partitions().stream())
                    .forEach(data -> receive(data, parts));
        }
    }

    private void receive(FetchResponseData.PartitionData data, List<Part> parts) {
        long sentMs = requireNonNull(askedAtMs.remove(data.partitionIndex()));
        Errors error = Errors.forCode(data.errorCode());
        switch (error) {
            case NONE -> {
                answeredAtNs[data.partitionIndex()] = clock.monotonicNs();
                parts.add(new Part(
                        data.partitionIndex(),
                        ((MemoryRecords) FetchResponse.recordsOrFail(data))
                                .buffer()
                                .slice(),
                        requireNonNullElse(data.abortedTransactions(), List.of()),
                        data.highWatermark(),
                        sentMs));
            }
            case OFFSET_OUT_OF_RANGE, UNKNOWN_TOPIC_ID, INCONSISTENT_TOPIC_ID, UNKNOWN_TOPIC_OR_PARTITION ->
                throw new InboxChangedException(error.message());
            default -> {
                if (error == Errors.CORRUPT_MESSAGE || !(error.exception() instanceof RetriableException)) {
                    throw error.exception();
                }
                retryLater();
            }
        }
    }

    private void retryLater() {
        metadata.requestUpdate(/* resetEquivalentResponseBackoff= */ false);
        waitBeforeFetching(RETRY_BACKOFF_MS);
    }

    private void waitBeforeFetching(long ms) {
        long nowNs = clock.monotonicNs();
        fetchAtNs = nowNs + Math.max(fetchAtNs - nowNs, TimeUnit.MILLISECONDS.toNanos(ms));
    }

    @Override
    public void close() {
        client.close();
        metrics.close();
    }

    /** Asks about the inbox alone. */
    private final class InboxMetadata extends Metadata {

        InboxMetadata() {
            super(
                    RETRY_BACKOFF_MS,
                    METADATA_MAX_AGE_MS,
                    METADATA_MAX_AGE_MS,
                    new LogContext(),
                    new ClusterResourceListeners());
        }

        @Override
        protected MetadataRequest.Builder newMetadataRequestBuilder() {
            return new MetadataRequest.Builder(List.of(inbox.name()), /* allowAutoTopicCreation= */ false);
        }
    }
}
