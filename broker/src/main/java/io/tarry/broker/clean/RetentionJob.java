package io.tarry.broker.clean;

import io.tarry.broker.config.CleanupPolicy;
import io.tarry.broker.config.TopicPolicy;
import io.tarry.broker.positions.RelayPositions;
import io.tarry.broker.topic.Partition;
import io.tarry.broker.topic.Topics;
import io.tarry.store.clean.CleanableStore;
import io.tarry.store.clean.CleanerJob;
import io.tarry.store.clean.CleanerThrottle;
import io.tarry.store.command.FunctionCommand;
import io.tarry.store.file.DamagedFileException;
import io.tarry.store.queue.ConsumeQueue;
import java.util.ArrayList;
import java.util.Iterator;

/**
 * Advances each partition's start offset past its expired batches. Age is measured by append time, which a client's
 * clock cannot skew. The start offset never passes the last stable offset, or an open transaction would commit with
 * some of its records missing. Nor does it pass a record that the relay has yet to forward.
 */
final class RetentionJob implements CleanerJob {
    private static final int STEP_PARTITIONS = 256;

    private final CleanableStore store;
    private final RelayPositions relay;
    private final long nowMs;
    private final Iterator<Partition> rest;

    RetentionJob(CleanableStore store, Topics topics, RelayPositions relay, long nowMs) {
        this.relay = relay;
        this.store = store;
        this.nowMs = nowMs;
        this.rest = topics.all().stream()
                .filter(topic -> topic.policy().cleanup().deletes())
                .flatMap(topic -> topic.partitions().stream())
                .filter(partition -> partition.startOffset() < partition.endOffset())
                .toList()
                .iterator();
    }

    private record NewStart(Partition partition, long offset, TopicPolicy decidedUnder) {}

    @Override
    public boolean step(CleanerThrottle throttle) throws DamagedFileException {
        var starts = new ArrayList<NewStart>();
        for (int i = 0; i < STEP_PARTITIONS && rest.hasNext(); i++) {
            Partition partition = rest.next();
            TopicPolicy policy = partition.topic().policy();
            long offset = Math.min(firstKeptOffset(partition, policy.cleanup()), relay.cleanableEnd(partition));
            if (offset > partition.startOffset()) {
                starts.add(new NewStart(partition, offset, policy));
            }
        }
        if (!starts.isEmpty()) {
            throttle.await(FunctionCommand.submit(store, starts.size() * Partition.START_OFFSET_ENTRY_BYTES, frame -> {
                // If the clock has stepped back, batches appended since then only appeared to be old. Skip them all,
                // and let the next check decide again.
                boolean clockDidNotStepBack = frame.appendTimeMs() >= nowMs;
                starts.stream()
                        .filter(start -> clockDidNotStepBack
                                && start.decidedUnder()
                                        .equals(start.partition().topic().policy()))
                        .forEach(start -> start.partition().raiseStartOffset(frame, start.offset()));
                return starts;
            }));
        }
        return !rest.hasNext();
    }

    private long firstKeptOffset(Partition partition, CleanupPolicy policy) throws DamagedFileException {
        ConsumeQueue queue = store.queues().find(partition.topic().number(), partition.index());
        long endSlot = queue == null ? 0 : queue.slotCount();
        if (queue == null || endSlot == 0 || !policy.deletes()) {
            return 0;
        }
        long slot = 0;
        if (policy.retentionMs() >= 0 && queue.appendTimeMs(0) <= nowMs - policy.retentionMs()) {
            slot = queue.checked(queue.slotAppendedAfter(nowMs - policy.retentionMs(), endSlot), endSlot);
        }
        if (policy.retentionBytes() >= 0) {
            queue.check(endSlot - 1);
            slot = Math.max(slot, queue.checked(queue.slotKeeping(policy.retentionBytes(), endSlot), endSlot));
        }
        return slot == 0 ? 0 : queue.lastOffset(slot - 1) + 1;
    }
}
