package io.tarry.protocol.api.support;

import java.util.Map;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/** Maps transaction errors to errors that the client's protocol version knows and handles correctly. */
public final class TransactionErrors {
    /** The first version of each API that supports PRODUCER_FENCED and, in the next map, TRANSACTION_ABORTABLE. */
    private static final Map<ApiKeys, Integer> FENCED_SINCE = Map.of(
            ApiKeys.INIT_PRODUCER_ID,
            4,
            ApiKeys.ADD_PARTITIONS_TO_TXN,
            2,
            ApiKeys.ADD_OFFSETS_TO_TXN,
            2,
            ApiKeys.END_TXN,
            2);

    private static final Map<ApiKeys, Integer> ABORTABLE_SINCE =
            Map.of(ApiKeys.PRODUCE, 11, ApiKeys.TXN_OFFSET_COMMIT, 4, ApiKeys.END_TXN, 4);

    private TransactionErrors() {}

    /**
     * The error code for a request to the transaction coordinator, which is that of {@link Errors#NONE} for a null
     * failure.
     */
    public static short codeOf(@Nullable Throwable failure, ApiKeys api, short version) {
        Errors error = Responses.errorOf(failure).error();
        // COORDINATOR_LOAD_IN_PROGRESS is the only error that every client retries.
        boolean retriable = error.exception() instanceof RetriableException;
        return (retriable ? Errors.COORDINATOR_LOAD_IN_PROGRESS : known(error, api, version)).code();
    }

    /** Returns the error, or its older equivalent if this version of the API does not support it. */
    public static Errors known(Errors error, ApiKeys api, short version) {
        return switch (error) {
            case PRODUCER_FENCED ->
                version < FENCED_SINCE.getOrDefault(api, Integer.MAX_VALUE) ? Errors.INVALID_PRODUCER_EPOCH : error;
            case TRANSACTION_ABORTABLE ->
                version < ABORTABLE_SINCE.getOrDefault(api, Integer.MAX_VALUE) ? Errors.INVALID_TXN_STATE : error;
            case CONCURRENT_TRANSACTIONS ->
                api == ApiKeys.PRODUCE ? Errors.NOT_ENOUGH_REPLICAS : Errors.COORDINATOR_LOAD_IN_PROGRESS;
            default -> error;
        };
    }
}
