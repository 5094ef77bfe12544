package io.tarry.broker.positions;

import io.tarry.broker.topic.Partition;
import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;
import io.tarry.store.command.FunctionCommand;
import io.tarry.store.command.WriteQueue;
import io.tarry.store.dispatch.StateMachine;
import io.tarry.store.log.format.Entry;
import io.tarry.store.log.format.EntryKind;
import io.tarry.store.log.format.Frame;
import io.tarry.store.log.format.QueueId;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;

/**
 * The relay's committed positions: how far each partition has been forwarded, the last two transfers to each target, and how far the inbox has
 * been read. The writer thread applies entries, and any thread may read.
 *
 * <pre>
 * RELAY_TRANSFER  | target | confirmed transfer | open transfer |
 * </pre>
 *
 * A transfer is <em>open</em> from before its transaction begins until the relay knows how that ended. It is <em>confirmed</em> if Kafka has committed it.
 */
public final class RelayPositions implements StateMachine {

    /** Beyond this many targets, those that were written longest ago are forgotten. Their partitions keep their offsets. */
    private static final int MAX_TARGETS = 10_000;

    /** What the log knows of one topic on Kafka. {@code open} is {@link Transfer#NONE} if no outcome is in doubt. */
    public record TargetState(long confirmedId, Transfer open) {
        private static final TargetState UNUSED = new TargetState(Transfer.NO_ID, Transfer.NONE);
    }

    private final WriteQueue writes;

    /** The offsets that are confirmed, by topic number and partition. */
    private final Map<Integer, Map<Integer, Long>> forwarded = new ConcurrentHashMap<>();

    /** Guarded by this. The target that was written longest ago is first. */
    private final Map<String, TargetState> targets = new LinkedHashMap<>();

    private volatile InboxPosition inbox = InboxPosition.NONE;

    public RelayPositions(WriteQueue writes) {
        this.writes = writes;
    }

    /** Returns the offset below which a partition's records are known to be on Kafka. */
    public long forwardedOffset(Partition partition) {
        return forwarded.getOrDefault(partition.topic().number(), Map.of()).getOrDefault(partition.index(), 0L);
    }

    /** Returns the offset from which neither retention nor compaction may remove a record, because of an open transaction or the relay. */
    public long cleanableEnd(Partition partition) {
        return partition.topic().policy().relay() == null
                ? partition.stableOffset()
                : Math.min(partition.stableOffset(), forwardedOffset(partition));
    }

    public synchronized TargetState stateOf(String target) {
        return targets.getOrDefault(target, TargetState.UNUSED);
    }

    /** Returns the transfers whose outcome is in doubt, by target. */
    public synchronized Map<String, Transfer> openTransfers() {
        return targets.entrySet().stream()
                .filter(each -> each.getValue().open().exists())
                .collect(Collectors.toMap(
                        Map.Entry::getKey, each -> each.getValue().open()));
    }

    public InboxPosition inbox() {
        return inbox;
    }

    /**
     * Stores a target's last confirmed transfer and its open one. When the result completes, everything before the entry is on disk, and this node
     * was the leader at some time after the call. The log must have reached {@link FeatureLevel#RELAY}.
     */
    public CompletableFuture<?> store(String target, Transfer confirmed, Transfer open) {
        Encoder body = new Encoder().putString(target);
        confirmed.write(body);
        open.write(body);
        return FunctionCommand.submit(writes, Frame.entryBytes(body.size()), frame -> {
            frame.add(EntryKind.RELAY_TRANSFER, 0, 0, body.toBuffer());
            frame.requireFlush();
            return true;
        });
    }

    @Override
    public String name() {
        return "relay";
    }

    @Override
    public void apply(Entry entry) {
        switch (entry.kind()) {
            case RELAY_TRANSFER -> applyTransfers(entry.body());
            case RELAY_INBOX -> inbox = inbox.followedBy(InboxPosition.read(entry.body()));
            case TOPIC_DELETED -> forwarded.remove(entry.topic());
            default -> {}
        }
    }

    private synchronized void applyTransfers(Decoder in) {
        String target = in.getString();
        Transfer confirmed = Transfer.read(in);
        noteForwarded(confirmed);
        targets.remove(target);
        targets.put(target, new TargetState(confirmed.id(), Transfer.read(in)));
        for (Iterator<TargetState> oldest = targets.values().iterator();
                targets.size() > MAX_TARGETS && oldest.hasNext(); ) {
            if (!oldest.next().open().exists()) {
                oldest.remove();
            }
        }
    }

    private void noteForwarded(Transfer confirmed) {
        confirmed
                .endOffsets()
                .forEach((queue, offset) -> forwarded
                        .computeIfAbsent(queue.topic(), first -> new ConcurrentHashMap<>())
                        .put(queue.partition(), offset));
    }

    @Override
    public synchronized boolean hasSection() {
        return !targets.isEmpty() || !inbox.equals(InboxPosition.NONE);
    }

    /** Writes the inbox position, then all forwarded offsets as one transfer, and then each target as in its entry. */
    @Override
    public synchronized void save(Encoder snapshot) {
        var offsets = new HashMap<QueueId, Long>();
        forwarded.forEach((topic, partitions) ->
                partitions.forEach((index, offset) -> offsets.put(new QueueId(topic, index), offset)));
        new Transfer(Transfer.NO_ID, offsets).write(inbox.write(snapshot));
        targets.forEach((target, state) -> {
            new Transfer(state.confirmedId(), Map.of()).write(snapshot.putString(target));
            state.open().write(snapshot);
        });
    }

    @Override
    public void restore(Decoder snapshot) {
        inbox = InboxPosition.read(snapshot);
        noteForwarded(Transfer.read(snapshot));
        while (snapshot.hasMore()) {
            applyTransfers(snapshot);
        }
    }
}
