package io.tarry.scheduler.admin;

import io.tarry.scheduler.entry.TimerEntry;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Some pending records, soonest first, copied to the heap. A page can be short and still not be the last.
 *
 * @param damaged the timers whose records cannot be read
 * @param next where the next page starts, or null if this is the last page
 */
public record TimerPage(
        List<TimerEntry> records,
        List<DamagedTimer> damaged,
        @Nullable ListCursor next) {}
