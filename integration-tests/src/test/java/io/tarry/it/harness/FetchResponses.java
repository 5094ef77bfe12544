package io.tarry.it.harness;

import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.message.FetchResponseData.PartitionData;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.record.internal.RecordBatch;
import org.apache.kafka.common.utils.Utils;

/** Takes a fetch's answer apart. */
public final class FetchResponses {
    private FetchResponses() {}

    public static List<PartitionData> partitions(FetchResponseData answer) {
        return answer.responses().stream()
                .flatMap(topic -> topic.partitions().stream())
                .toList();
    }

    /** The whole batches, with their checksums verified. As in a consumer, a cut one at the end is ignored. */
    public static List<RecordBatch> batches(PartitionData partition) {
        var batches = new ArrayList<RecordBatch>();
        ((MemoryRecords) partition.records()).batches().forEach(batches::add);
        batches.forEach(RecordBatch::ensureValid);
        return batches;
    }

    public static List<RecordBatch> batches(FetchResponseData answer) {
        return partitions(answer).stream()
                .flatMap(partition -> batches(partition).stream())
                .toList();
    }

    public static List<String> values(FetchResponseData answer) {
        var values = new ArrayList<String>();
        batches(answer).forEach(batch -> batch.forEach(record -> values.add(Utils.utf8(record.value()))));
        return values;
    }
}
