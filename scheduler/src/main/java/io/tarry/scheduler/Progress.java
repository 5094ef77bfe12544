package io.tarry.scheduler;

import io.tarry.scheduler.index.Timer;
import java.util.ArrayList;
import java.util.List;

/**
 * Which timers are done: the cursors that no later one supersedes. There is usually one. An overdue arrival, or a clock
 * that steps back, leaves two until the newer catches up.
 */
record Progress(List<Cursor> cursors) {
    static final Progress NONE = new Progress(List.of());

    Progress with(Cursor newest) {
        var kept = new ArrayList<>(cursors);
        kept.removeIf(newest::supersedes);
        kept.add(newest);
        return new Progress(List.copyOf(kept));
    }

    boolean isDone(Timer timer) {
        for (int i = 0; i < cursors.size(); i++) {
            if (cursors.get(i).covers(timer)) {
                return true;
            }
        }
        return false;
    }
}
