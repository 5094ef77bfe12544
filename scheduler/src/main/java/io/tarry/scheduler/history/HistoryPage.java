package io.tarry.scheduler.history;

import io.tarry.scheduler.entry.HistoryEvent;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Some events of one id, oldest first.
 *
 * @param next where the next page starts, or null if this is the last page
 */
public record HistoryPage(
        List<HistoryEvent> events, @Nullable HistoryCursor next) {}
