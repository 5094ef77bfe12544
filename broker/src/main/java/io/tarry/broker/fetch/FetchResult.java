package io.tarry.broker.fetch;

import io.tarry.broker.txn.AbortedRange;
import io.tarry.store.file.MappingLease;
import java.nio.ByteBuffer;
import java.util.List;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/**
 * The result of a fetch.
 *
 * @param lease keeps the batches mapped. The receiver closes it once they are sent.
 */
public record FetchResult(Errors error, int sessionId, List<Part> parts, MappingLease lease) {
    static FetchResult failed(Errors error) {
        return new FetchResult(error, 0, List.of(), new MappingLease());
    }

    /**
     * The result for one partition.
     *
     * @param aborted the aborted transactions among the batches, whose records a {@code read_committed} client must
     *     skip
     * @param divergence set if the client has read records that this log does not have
     * @param preferredNode the node that the client should fetch from instead, or {@link ReadRouting#NO_NODE}
     */
    public record Part(
            FetchQuery.Key key,
            Errors error,
            long startOffset,
            long stableOffset,
            long endOffset,
            List<ByteBuffer> batches,
            List<AbortedRange> aborted,
            int bytes,
            @Nullable EpochEnd divergence,
            int preferredNode) {
        static Part failed(FetchQuery.Key key, Errors error) {
            return new Part(key, error, -1, -1, -1, List.of(), List.of(), 0, null, ReadRouting.NO_NODE);
        }
    }
}
