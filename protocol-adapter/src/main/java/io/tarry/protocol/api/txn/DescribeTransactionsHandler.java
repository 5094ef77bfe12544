package io.tarry.protocol.api.txn;

import io.tarry.broker.topic.Partition;
import io.tarry.broker.txn.TransactionCoordinator;
import io.tarry.broker.txn.TransactionMetadata;
import io.tarry.protocol.api.support.Responses;
import io.tarry.protocol.api.support.TransactionErrors;
import io.tarry.protocol.handler.ApiHandler;
import io.tarry.protocol.handler.Request;
import java.util.LinkedHashSet;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import org.apache.kafka.common.message.DescribeTransactionsRequestData;
import org.apache.kafka.common.message.DescribeTransactionsResponseData;
import org.apache.kafka.common.protocol.ApiKeys;

/** Describes transactional ids. */
record DescribeTransactionsHandler(TransactionCoordinator transactions)
        implements ApiHandler<DescribeTransactionsRequestData> {
    @Override
    public ApiKeys key() {
        return ApiKeys.DESCRIBE_TRANSACTIONS;
    }

    @Override
    public CompletableFuture<DescribeTransactionsResponseData> handle(
            Request<DescribeTransactionsRequestData> request) {
        return Responses.forEach(
                        new LinkedHashSet<>(request.body().transactionalIds()),
                        id -> transactions
                                .describe(id)
                                .handle((found, failure) -> (failure == null
                                                ? toState(found)
                                                : new DescribeTransactionsResponseData.TransactionState())
                                        .setTransactionalId(id)
                                        .setErrorCode(TransactionErrors.codeOf(failure, key(), request.version()))))
                .thenApply(states -> new DescribeTransactionsResponseData().setTransactionStates(states));
    }

    private static DescribeTransactionsResponseData.TransactionState toState(TransactionCoordinator.Description found) {
        TransactionMetadata transaction = found.transaction();
        var state = new DescribeTransactionsResponseData.TransactionState()
                .setTransactionState(transaction.state().kafkaName())
                .setTransactionTimeoutMs(transaction.timeoutMs())
                .setTransactionStartTimeMs(transaction.startMs())
                .setProducerId(transaction.producer().id())
                .setProducerEpoch(transaction.producer().epoch());
        found.partitions().stream()
                .collect(Collectors.groupingBy(
                        partition -> partition.topic().name(),
                        TreeMap::new,
                        Collectors.mapping(Partition::index, Collectors.toList())))
                .forEach((topic, indexes) -> state.topics()
                        .add(new DescribeTransactionsResponseData.TopicData()
                                .setTopic(topic)
                                .setPartitions(indexes)));
        return state;
    }
}
