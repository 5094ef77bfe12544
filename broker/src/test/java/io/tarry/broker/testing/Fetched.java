package io.tarry.broker.testing;

import io.tarry.broker.fetch.FetchResult;
import io.tarry.store.file.Lease;
import io.tarry.store.record.Batch;
import io.tarry.store.testing.Received;
import java.nio.ByteBuffer;
import java.util.List;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.utils.Utils;

/** One partition's answer to a fetch, copied out of the log. */
public record Fetched(Errors error, long startOffset, long endOffset, List<ByteBuffer> batches) {
    /** Copies the answer, and lets go of its files. */
    public static Fetched take(FetchResult result) {
        try (Lease lease = result.lease()) {
            return copy(result);
        }
    }

    public static Fetched copy(FetchResult result) {
        FetchResult.Part part = result.parts().get(0);
        List<ByteBuffer> copies = part.batches().stream()
                .map(batch -> ByteBuffer.wrap(Utils.toArray(batch)))
                .toList();
        return new Fetched(part.error(), part.startOffset(), part.endOffset(), copies);
    }

    /** All records of the batches, the first of which may start below the offset that was asked for. */
    public List<Received> records() {
        return batches.stream()
                .flatMap(batch -> Received.decode(batch).stream())
                .toList();
    }

    public List<String> values() {
        return records().stream().map(Received::value).toList();
    }

    /** Where a consumer goes on, or -1 if there was no batch. */
    public long nextOffset() {
        return batches.isEmpty() ? -1 : Batch.lastOffset(batches.get(batches.size() - 1), 0) + 1;
    }
}
