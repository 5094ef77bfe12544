package io.tarry.protocol.api.txn;

import io.tarry.broker.topic.Partition;
import io.tarry.broker.txn.Transaction;
import io.tarry.broker.txn.Transactions;
import io.tarry.protocol.ApiHandler;
import io.tarry.protocol.Request;
import io.tarry.protocol.api.Answers;
import java.util.LinkedHashSet;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import org.apache.kafka.common.message.DescribeTransactionsRequestData;
import org.apache.kafka.common.message.DescribeTransactionsResponseData;
import org.apache.kafka.common.protocol.ApiKeys;

/** Describes transactional ids. */
record DescribeTransactionsHandler(Transactions transactions) implements ApiHandler<DescribeTransactionsRequestData> {
    @Override
    public ApiKeys key() {
        return ApiKeys.DESCRIBE_TRANSACTIONS;
    }

    @Override
    public CompletableFuture<DescribeTransactionsResponseData> handle(
            Request<DescribeTransactionsRequestData> request) {
        return Answers.forEach(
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

    private static DescribeTransactionsResponseData.TransactionState toState(Transactions.Description found) {
        Transaction transaction = found.transaction();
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
