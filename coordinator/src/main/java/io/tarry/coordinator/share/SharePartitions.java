package io.tarry.coordinator.share;

import io.tarry.broker.topic.Partition;
import io.tarry.broker.topic.Topics;
import io.tarry.coordinator.share.state.OffsetRange;
import io.tarry.coordinator.share.state.ShareKey;
import io.tarry.coordinator.share.state.ShareMemory;
import io.tarry.coordinator.share.state.SharePartition;
import io.tarry.coordinator.share.state.ShareProgress;
import io.tarry.coordinator.share.state.ShareStateLog;
import io.tarry.store.command.FunctionCommand;
import io.tarry.store.command.LeaderState;
import io.tarry.store.command.WriteQueue;
import io.tarry.store.dispatch.LeaderListener;
import io.tarry.store.env.Clock;
import io.tarry.store.folder.WritePriority;
import io.tarry.store.log.format.Entry;
import io.tarry.store.log.format.EntryKind;
import io.tarry.store.log.format.FrameBuilder;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.errors.InvalidRecordStateException;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.apache.kafka.common.protocol.Errors;

/** Creates, resets and removes the leader's share partitions, and writes their changes to the log. Thread-safe. */
public final class SharePartitions implements LeaderListener {
    /** The limit on share partitions across all groups. */
    static final int MAX_PARTITIONS = 100_000;

    private final WriteQueue writes;
    private final LeaderState leadership;
    private final Topics topics;
    private final Clock delayClock;
    private final ShareStateLog log;
    private final ShareMemory memory;

    /** Changed only on the writer thread, and empty on a follower. */
    private final Map<ShareKey, SharePartition> live = new ConcurrentHashMap<>();

    SharePartitions(
            WriteQueue writes,
            LeaderState leadership,
            Topics topics,
            Clock delayClock,
            ShareStateLog log,
            ShareMemory memory) {
        this.memory = memory;
        this.writes = writes;
        this.leadership = leadership;
        this.topics = topics;
        this.delayClock = delayClock;
        this.log = log;
    }

    /**
     * Creates a group's share partitions at these start offsets, replacing existing ones. With the offset
     * {@link ShareProgress#NOT_STARTED}, an existing share partition is left unchanged.
     */
    public CompletableFuture<?> reset(String groupId, Map<Partition, Long> startOffsets) {
        return FunctionCommand.submit(writes, ShareStateLog.resetBytes(groupId, startOffsets.size()), frame -> {
            var changes = new LinkedHashMap<>(startOffsets);
            changes.entrySet()
                    .removeIf(each -> !each.getKey().acceptsWrites()
                            || (each.getValue() == ShareProgress.NOT_STARTED && has(groupId, each.getKey())));
            long added = changes.keySet().stream()
                    .filter(each -> !has(groupId, each))
                    .count();
            memory.requireForPartitions(added * ShareMemory.partitionBytes(groupId));
            if (live.size() + added > MAX_PARTITIONS) {
                throw new PolicyViolationException(
                        "Share groups may read %d partitions between them. Delete a group, or its offsets."
                                .formatted(MAX_PARTITIONS));
            }
            ShareStateLog.addReset(frame, groupId, changes);
            changes.forEach((partition, offset) ->
                    create(ShareKey.of(groupId, partition), partition, new ShareProgress(offset)));
            return changes;
        });
    }

    public CompletableFuture<?> remove(String groupId, Collection<Partition> partitions) {
        return FunctionCommand.submit(writes, ShareStateLog.resetBytes(groupId, partitions.size()), frame -> {
            ShareStateLog.addRemoval(frame, groupId, partitions);
            partitions.forEach(partition -> fence(ShareKey.of(groupId, partition)));
            return partitions;
        });
    }

    /** Summarizes the committed state of a share partition. */
    public ShareProgress.Summary summary(String groupId, Partition partition) {
        ShareProgress progress = log.partitions().get(ShareKey.of(groupId, partition));
        return progress == null ? ShareProgress.Summary.NONE : progress.summary();
    }

    Collection<SharePartition> all() {
        return live.values();
    }

    /**
     * Returns a share partition. Throws an {@link ApiException} if this node does not serve it, or the client may not
     * read its topic.
     */
    SharePartition get(ShareRequest request, SharePartitionId id) {
        if (!leadership.isLeading()) {
            throw Errors.NOT_LEADER_OR_FOLLOWER.exception();
        }
        Partition partition = topics.partition(id.topicId(), id.index());
        if (!request.permissions()
                .allowOnTopic(AclOperation.READ, partition.topic().name())) {
            throw Errors.TOPIC_AUTHORIZATION_FAILED.exception();
        }
        SharePartition found = live.get(ShareKey.of(request.groupId(), partition));
        if (found == null) {
            throw new UnknownTopicOrPartitionException(
                    "The group has not been assigned this partition. Join it and subscribe first.");
        }
        return found;
    }

    /**
     * Applies a change of at most {@code maxRanges} ranges on the writer thread, and completes when the change has
     * committed.
     */
    CompletableFuture<?> write(SharePartition share, int maxRanges, Supplier<Collection<OffsetRange>> change) {
        return write(share, WritePriority.ESSENTIAL, 0, maxRanges, frame -> change.get());
    }

    /** Applies a change that may also add up to {@code otherBytes} of other entries to the same frame. */
    CompletableFuture<?> write(
            SharePartition share,
            WritePriority priority,
            int otherBytes,
            int maxRanges,
            Function<FrameBuilder, Collection<OffsetRange>> change) {
        int maxBytes = otherBytes + ShareStateLog.progressBytes(share.key().groupId(), maxRanges);
        return FunctionCommand.submitQuick(writes, priority, () -> maxBytes, frame -> {
            if (share.isFenced() || !share.partition().acceptsWrites()) {
                throw new InvalidRecordStateException("The topic or the group's offsets have been deleted or reset.");
            }
            frame.beginChanges();
            Collection<OffsetRange> changed = change.apply(frame);
            ShareStateLog.addProgress(frame, share.key(), share.startOffset(), changed);
            return changed;
        });
    }

    private boolean has(String groupId, Partition partition) {
        return live.containsKey(ShareKey.of(groupId, partition));
    }

    private void create(ShareKey key, Partition partition, ShareProgress progress) {
        SharePartition replaced = live.put(key, new SharePartition(key, partition, progress, delayClock, memory));
        if (replaced != null) {
            replaced.fence();
        }
    }

    private void fence(ShareKey key) {
        SharePartition removed = live.remove(key);
        if (removed != null) {
            removed.fence();
        }
    }

    @Override
    public void leadershipBegan() {
        log.partitions().forEach((key, progress) -> {
            Partition partition = topics.find(key.topicNumber(), key.index());
            if (partition != null) {
                create(key, partition, progress);
            }
        });
    }

    @Override
    public void committed(Entry entry) {
        if (entry.kind() == EntryKind.TOPIC_DELETED) {
            live.keySet().stream()
                    .filter(key -> key.topicNumber() == entry.topic())
                    .forEach(this::fence);
        }
    }
}
