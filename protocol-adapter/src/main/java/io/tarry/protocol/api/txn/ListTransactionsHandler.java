package io.tarry.protocol.api.txn;

import io.tarry.broker.Broker;
import io.tarry.broker.txn.TransactionMetadata;
import io.tarry.coordinator.group.state.RegexLimit;
import io.tarry.protocol.handler.ApiHandler;
import io.tarry.protocol.handler.Request;
import java.util.Arrays;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import org.apache.kafka.common.message.ListTransactionsRequestData;
import org.apache.kafka.common.message.ListTransactionsResponseData;
import org.apache.kafka.common.protocol.ApiKeys;

/** Lists the transactional ids that pass a request's filters, on a reader thread. */
record ListTransactionsHandler(Broker broker) implements ApiHandler<ListTransactionsRequestData> {
    /** A filter may name this state of Kafka's, but no Tarry transaction is ever in it. */
    private static final String UNUSED_STATE = "PrepareEpochFence";

    @Override
    public ApiKeys key() {
        return ApiKeys.LIST_TRANSACTIONS;
    }

    @Override
    public CompletableFuture<ListTransactionsResponseData> handle(Request<ListTransactionsRequestData> request) {
        return CompletableFuture.supplyAsync(() -> list(request.body()), broker.readers());
    }

    private ListTransactionsResponseData list(ListTransactionsRequestData body) {
        Set<String> states = new LinkedHashSet<>(body.stateFilters());
        Set<Long> producerIds = new HashSet<>(body.producerIdFilters());
        String pattern = body.transactionalIdPattern();
        Predicate<String> idMatches = pattern == null || pattern.isEmpty()
                ? id -> true
                : RegexLimit.matcher(pattern, broker.env().clock());
        long nowMs = broker.env().clock().wallMs();
        return new ListTransactionsResponseData()
                .setUnknownStateFilters(
                        states.stream().filter(state -> !isKnown(state)).toList())
                .setTransactionStates(broker.transactions().all().stream()
                        .filter(each ->
                                states.isEmpty() || states.contains(each.state().kafkaName()))
                        .filter(each -> producerIds.isEmpty()
                                || producerIds.contains(each.producer().id()))
                        .filter(each -> body.durationFilter() < 0 || nowMs - each.startMs() > body.durationFilter())
                        .filter(each -> idMatches.test(each.id()))
                        .map(each -> new ListTransactionsResponseData.TransactionState()
                                .setTransactionalId(each.id())
                                .setProducerId(each.producer().id())
                                .setTransactionState(each.state().kafkaName()))
                        .toList());
    }

    private static boolean isKnown(String state) {
        return state.equals(UNUSED_STATE)
                || Arrays.stream(TransactionMetadata.State.values())
                        .anyMatch(each -> each.kafkaName().equals(state));
    }
}
