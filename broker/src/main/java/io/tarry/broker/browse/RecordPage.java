package io.tarry.broker.browse;

import io.tarry.broker.find.FoundRecord;
import java.util.List;

/**
 * A page of a partition's records, in offset order. It can be short, or even empty, where compaction has left a gap.
 *
 * @param nextOffset the offset at which the next page starts
 */
public record RecordPage(List<FoundRecord> records, long nextOffset) {}
