package io.tarry.protocol.api.txn;

import io.tarry.broker.Broker;
import io.tarry.protocol.handler.ApiHandler;
import io.tarry.protocol.handler.Features;
import java.util.List;

/** Lists the handlers of the transaction APIs. */
public final class TransactionHandlers {
    /** Makes clients use transaction protocol V2 (KIP-890) if they support it. Clients that use V1 are served too. */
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
