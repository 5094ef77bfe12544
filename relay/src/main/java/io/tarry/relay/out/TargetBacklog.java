package io.tarry.relay.out;

import io.tarry.broker.browse.RecordBrowser;
import io.tarry.broker.browse.RecordPage;
import io.tarry.broker.find.FoundRecord;
import io.tarry.broker.positions.RelayPositions;
import io.tarry.broker.positions.Transfer;
import io.tarry.broker.topic.Partition;
import io.tarry.broker.topic.Topic;
import io.tarry.store.file.DamagedFileException;
import io.tarry.store.log.format.QueueId;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/**
 * The records that are waiting for one target, in the topics that are relayed to it. One thread at a time may read records, and any thread may ask
 * for the lag.
 */
final class TargetBacklog {

    /** The records of one transaction, and the offsets after them. There may be offsets but no records, if those were aborted. */
    record Portion(List<SourceRecord> records, Map<QueueId, Long> endOffsets, boolean isAll, List<String> gaps) {}

    /** The size at which a transaction takes no further record. */
    private static final long MAX_BYTES = 2 << 20;

    /** About the heap that a record takes besides its content, here and in the producer. */
    private static final int RECORD_OVERHEAD_BYTES = 256;

    /** A transfer's entry lists its partitions, and has to fit in the smallest segment. */
    private static final int MAX_PARTITIONS = 1024;

    static final int MAX_RECORDS = (int) (MAX_BYTES / RECORD_OVERHEAD_BYTES);

    private final RecordBrowser browser;
    private final RelayPositions positions;

    private volatile List<Topic> sources = List.of();

    /** The transfer that Kafka has committed last. The log may not have its offsets yet. */
    private volatile Transfer confirmed = Transfer.NONE;

    /** Where the next reading starts in the list of partitions, so that a busy one cannot keep the others waiting. */
    private int firstPartition;

    TargetBacklog(RecordBrowser browser, RelayPositions positions) {
        this.browser = browser;
        this.positions = positions;
    }

    void setSources(List<Topic> topics) {
        sources = topics;
    }

    List<Topic> sources() {
        return sources;
    }

    void confirm(Transfer transfer) {
        confirmed = transfer;
    }

    Transfer confirmed() {
        return confirmed;
    }

    private long nextOffset(Partition partition) {
        return Math.max(
                positions.forwardedOffset(partition), confirmed.endOffsets().getOrDefault(partition.id(), 0L));
    }

    private long lagOf(Partition partition) {
        return Math.max(partition.stableOffset() - Math.max(nextOffset(partition), partition.startOffset()), 0);
    }

    long lagOffsets() {
        return sources.stream()
                .flatMap(topic -> topic.partitions().stream())
                .mapToLong(this::lagOf)
                .sum();
    }

    /** Reads from those of the sources that pass the test. It may wait for the disk. */
    Portion read(Predicate<Topic> mayRead, int maxRecords) throws DamagedFileException {
        List<Partition> partitions = sources.stream()
                .filter(mayRead)
                .flatMap(topic -> topic.partitions().stream())
                .toList();
        var records = new ArrayList<SourceRecord>();
        var endOffsets = new HashMap<QueueId, Long>();
        var gaps = new ArrayList<String>();
        long roomBytes = MAX_BYTES;
        int visited = 0;
        for (;
                visited < partitions.size()
                        && roomBytes > 0
                        && records.size() < maxRecords
                        && endOffsets.size() < MAX_PARTITIONS;
                visited++) {
            Partition partition = partitions.get((firstPartition + visited) % partitions.size());
            long offset = nextOffset(partition);
            if (offset < partition.stableOffset()) {
                RecordPage page = browser.readCommitted(partition, offset, maxRecords - records.size(), roomBytes);
                for (FoundRecord record : page.records()) {
                    long weight = record.weight();
                    records.add(new SourceRecord(partition, record, weight));
                    roomBytes -= weight;
                }
                endOffsets.put(partition.id(), page.nextOffset());
                // At offset 0, the records may have been deleted before the topic was relayed at all.
                if (offset > 0 && offset < partition.startOffset()) {
                    gaps.add(
                            "The offsets %d to %d of %s were deleted in Tarry, and the relay has skipped those that it had not forwarded."
                                    .formatted(offset, partition.startOffset() - 1, partition));
                }
            }
        }
        firstPartition = partitions.isEmpty() ? 0 : (firstPartition + visited) % partitions.size();
        return new Portion(
                records,
                endOffsets,
                visited == partitions.size() && roomBytes > 0 && records.size() < maxRecords,
                gaps);
    }
}
