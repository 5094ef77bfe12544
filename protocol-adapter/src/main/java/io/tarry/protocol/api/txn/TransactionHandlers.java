package io.tarry.protocol.api.txn;

import io.tarry.broker.Broker;
import io.tarry.protocol.handler.ApiHandler;
import io.tarry.protocol.handler.Features;
import java.util.List;

/** The list of transaction APIs. */
public final class TransactionHandlers {
    /** Has clients that can use KIP-890's second version do so. The others are served too. */
    public static final Features.Feature FEATURE = new Features.Feature("transaction.version", 2, 2, 2);

    private TransactionHandlers() {}

    public static List<ApiHandler<?>> of(Broker broker) {
        return List.of(
                new InitProducerIdHandler(broker),
                new AddPartitionsToTxnHandler(broker),
                new AddOffsetsToTxnHandler(broker.transactions()),
                new EndTxnHandler(broker.transactions()),
                new ListTransactionsHandler(broker),
                new DescribeTransactionsHandler(broker.transactions()));
    }
}
