package io.tarry.broker.browse;

import io.tarry.broker.find.FoundRecord;
import io.tarry.broker.find.RecordPoint;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A page of a topic's records, oldest first. It can be short, or even empty, where there are transaction markers or compaction has left a gap.
 *
 * @param previous the point from which to read backwards for older records, or null if there are none
 * @param next the point from which to read forwards for newer records, or null if there are none yet
 */
public record BrowsedPage(
        List<Item> records,
        @Nullable RecordPoint previous,
        @Nullable RecordPoint next) {
    /** What has become of the transaction that wrote a record. */
    public enum TransactionState {
        /** The record was not written in a transaction. */
        NONE,
        COMMITTED,
        ABORTED,
        /** The transaction is open, or an earlier one in the partition is. A {@code read_committed} consumer waits for those to end. */
        UNSTABLE
    }

    /** One record of the page. */
    public record Item(FoundRecord record, TransactionState transaction) {}
}
