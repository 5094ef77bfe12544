package io.tarry.broker.testing;

import io.tarry.broker.fetch.FetchResult;
import io.tarry.broker.txn.AbortedRange;
import io.tarry.store.file.MappingLease;
import io.tarry.store.record.Batch;
import io.tarry.store.testing.Received;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.PriorityQueue;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.record.internal.ControlRecordType;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.utils.Utils;

/** One partition's fetch result, copied out of the log. */
public record Fetched(
        Errors error,
        long startOffset,
        long stableOffset,
        long endOffset,
        List<ByteBuffer> batches,
        List<AbortedRange> aborted) {
    /** Copies the result, and closes its lease. */
    public static Fetched take(FetchResult result) {
        try (MappingLease lease = result.lease()) {
            return copy(result);
        }
    }

    public static Fetched copy(FetchResult result) {
        FetchResult.Part part = result.parts().get(0);
        List<ByteBuffer> copies = part.batches().stream()
                .map(batch -> ByteBuffer.wrap(Utils.toArray(batch)))
                .toList();
        return new Fetched(
                part.error(), part.startOffset(), part.stableOffset(), part.endOffset(), copies, part.aborted());
    }

    /**
     * The records of the batches. The first batch may start below the requested offset. As a consumer does, this skips
     * an aborted transaction's records from its first offset until its abort marker.
     */
    public List<Received> records() {
        var ranges = new PriorityQueue<>(Comparator.comparingLong(AbortedRange::firstOffset));
        ranges.addAll(aborted);
        var skipped = new HashSet<Long>();
        var records = new ArrayList<Received>();
        for (ByteBuffer batch : batches) {
            while (!ranges.isEmpty() && ranges.element().firstOffset() <= Batch.lastOffset(batch, 0)) {
                skipped.add(ranges.remove().producerId());
            }
            if (isAbortMarker(batch)) {
                skipped.remove(Batch.producerId(batch, 0));
            } else if (!Batch.isControl(batch, 0) && !skipped.contains(Batch.producerId(batch, 0))) {
                records.addAll(Received.decode(batch));
            }
        }
        return records;
    }

    private static boolean isAbortMarker(ByteBuffer batch) {
        return Batch.isControl(batch, 0)
                && ControlRecordType.parse(MemoryRecords.readableRecords(batch.duplicate())
                                .records()
                                .iterator()
                                .next()
                                .key())
                        == ControlRecordType.ABORT;
    }

    public List<String> values() {
        return records().stream().map(Received::value).toList();
    }

    /** The offset that a consumer would fetch next, or -1 if there was no batch. */
    public long nextOffset() {
        return batches.isEmpty() ? -1 : Batch.lastOffset(batches.get(batches.size() - 1), 0) + 1;
    }
}
