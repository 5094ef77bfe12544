package io.tarry.broker.find;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One page of the results of a key search. A page can be short, or even empty, and still not be the last.
 *
 * @param next where the next page starts, or null if this is the last page
 */
public record KeyPage(List<FoundRecord> records, @Nullable RecordPoint next) {}
