package io.tarry.broker.browse;

import io.tarry.broker.find.FoundRecord;
import java.util.List;

/**
 * Some of a partition's records, in order. It can be short, or even empty, where compaction has left a gap.
 *
 * @param nextOffset where to go on
 */
public record RecordPage(List<FoundRecord> records, long nextOffset) {}
