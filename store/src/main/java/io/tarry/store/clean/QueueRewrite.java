package io.tarry.store.clean;

import io.tarry.store.log.format.QueueId;
import io.tarry.store.queue.QueueCopy;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Deque;
import org.jspecify.annotations.Nullable;

/** A job that replaces ConsumeQueues with copies that match the cleaned log. See {@link QueueCopy}. */
final class QueueRewrite implements CleanerJob {
    /** The bytes charged to the throttle for each slot, which has to be read, looked up and written. */
    private static final int SLOT_COST_BYTES = 256;

    private final CleanableStore store;
    private final Deque<QueueId> waiting;
    private @Nullable QueueCopy current;

    /** The caller may add queues to {@code waiting} until the job's first step. */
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
