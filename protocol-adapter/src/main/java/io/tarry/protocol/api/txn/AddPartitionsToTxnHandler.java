package io.tarry.protocol.api.txn;

import static java.util.Objects.requireNonNull;

import io.tarry.broker.Broker;
import io.tarry.broker.access.Permissions;
import io.tarry.broker.topic.Partition;
import io.tarry.broker.topic.Topic;
import io.tarry.broker.txn.TransactionalId;
import io.tarry.broker.txn.TransactionalSender;
import io.tarry.protocol.api.support.AuthorizedRequest;
import io.tarry.protocol.api.support.TransactionErrors;
import io.tarry.protocol.handler.ApiHandler;
import io.tarry.protocol.handler.Request;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.message.AddPartitionsToTxnRequestData;
import org.apache.kafka.common.message.AddPartitionsToTxnRequestData.AddPartitionsToTxnTopic;
import org.apache.kafka.common.message.AddPartitionsToTxnResponseData;
import org.apache.kafka.common.message.AddPartitionsToTxnResponseData.AddPartitionsToTxnPartitionResult;
import org.apache.kafka.common.message.AddPartitionsToTxnResponseData.AddPartitionsToTxnPartitionResultCollection;
import org.apache.kafka.common.message.AddPartitionsToTxnResponseData.AddPartitionsToTxnTopicResult;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/** Adds partitions to a transaction, in transaction protocol V1. Either all of them are added, or none. */
record AddPartitionsToTxnHandler(Broker broker) implements ApiHandler<AddPartitionsToTxnRequestData> {
    /** Later versions are used only between Kafka's brokers. */
    private static final short LAST_VERSION = 3;

    /**
     * The most unknown partitions to report for a topic. The response is a hash table keyed by partition index, so a
     * client could choose colliding indexes that make it slow to fill.
     */
    private static final int MAX_UNKNOWN_ANSWERED = 256;

    @Override
    public ApiKeys key() {
        return ApiKeys.ADD_PARTITIONS_TO_TXN;
    }

    @Override
    public short latestVersion() {
        return LAST_VERSION;
    }

    @Override
    public CompletableFuture<AddPartitionsToTxnResponseData> handle(Request<AddPartitionsToTxnRequestData> request) {
        AddPartitionsToTxnRequestData body = request.body();
        Permissions permissions = AuthorizedRequest.permissionsOf(request);
        var partitions = new ArrayList<Partition>();
        for (AddPartitionsToTxnTopic topic : body.v3AndBelowTopics()) {
            boolean allowed = permissions.allowOnTopic(AclOperation.WRITE, topic.name());
            for (int index : topic.partitions()) {
                Partition partition = find(topic.name(), index);
                if (partition == null || !allowed) {
                    return CompletableFuture.completedFuture(
                            answer(body, (name, each) -> errorWhenOneIsRefused(name, each, permissions)));
                }
                partitions.add(partition);
            }
        }
        TransactionalSender txnSender = new TransactionalId(
                        body.v3AndBelowTransactionalId(), /* transactionV2= */ false)
                .sentBy(body.v3AndBelowProducerId(), body.v3AndBelowProducerEpoch());
        return broker.transactions().addPartitions(txnSender, partitions).handle((added, failure) -> {
            short error = TransactionErrors.codeOf(failure, key(), request.version());
            return answer(body, (topic, index) -> error);
        });
    }

    private @Nullable Partition find(String name, int index) {
        Topic topic = broker.topics().named(name);
        return topic == null ? null : topic.partition(index);
    }

    private short errorWhenOneIsRefused(String topic, int index, Permissions permissions) {
        if (!permissions.allowOnTopic(AclOperation.WRITE, topic)) {
            return Errors.TOPIC_AUTHORIZATION_FAILED.code();
        }
        return (find(topic, index) == null ? Errors.UNKNOWN_TOPIC_OR_PARTITION : Errors.OPERATION_NOT_ATTEMPTED).code();
    }

    private AddPartitionsToTxnResponseData answer(
            AddPartitionsToTxnRequestData body, BiFunction<String, Integer, Short> errorOf) {
        var response = new AddPartitionsToTxnResponseData();
        for (AddPartitionsToTxnTopic topic : body.v3AndBelowTopics()) {
            Map<Boolean, List<Integer>> byExistence = topic.partitions().stream()
                    .distinct()
                    .collect(Collectors.partitioningBy(index -> find(topic.name(), index) != null));
            var results = new AddPartitionsToTxnPartitionResultCollection(
                    topic.partitions().size());
            Stream.concat(
                            requireNonNull(byExistence.get(true)).stream(),
                            requireNonNull(byExistence.get(false)).stream().limit(MAX_UNKNOWN_ANSWERED))
                    .forEach(index -> results.add(new AddPartitionsToTxnPartitionResult()
                            .setPartitionIndex(index)
                            .setPartitionErrorCode(errorOf.apply(topic.name(), index))));
            response.resultsByTopicV3AndBelow()
                    .add(new AddPartitionsToTxnTopicResult()
                            .setName(topic.name())
                            .setResultsByPartition(results));
        }
        return response;
    }
}
