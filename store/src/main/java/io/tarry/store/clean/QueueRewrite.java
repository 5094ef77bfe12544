package io.tarry.store.clean;

import io.tarry.store.log.format.QueueId;
import io.tarry.store.queue.QueueCopy;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Deque;
import org.jspecify.annotations.Nullable;

/** Replaces queues with copies that agree with the log as cleaning has left it. */
final class QueueRewrite implements CleanerJob {
    /** What a slot is taken to cost: it is read, looked up and written. */
    private static final int SLOT_COST_BYTES = 256;

    private final CleanableStore store;
    private final Deque<QueueId> waiting;
    private @Nullable QueueCopy current;

    /** The queues may be added up to the first step. */
    QueueRewrite(CleanableStore store, Deque<QueueId> waiting) {
        this.store = store;
        this.waiting = waiting;
    }

    @Override
    public boolean step(CleanerThrottle throttle) throws IOException {
        var finished = new ArrayList<QueueCopy>();
        while (!throttle.isStepOver() && (current != null || !waiting.isEmpty())) {
            throttle.charge(SLOT_COST_BYTES);
            if (current == null) {
                current = store.queues().copy(waiting.remove(), store.log().packed());
            } else if (!current.advance()) {
                finished.add(current);
                current = null;
            }
        }
        if (!finished.isEmpty()) {
            throttle.await(store.onWriter(() -> {
                for (QueueCopy copy : finished) {
                    copy.install();
                }
            }));
        }
        return current == null && waiting.isEmpty();
    }
}
