package io.tarry.coordinator.share;

import io.tarry.broker.topic.Partition;
import io.tarry.broker.topic.Topics;
import io.tarry.store.Decision;
import io.tarry.store.LeaderListener;
import io.tarry.store.LeaderState;
import io.tarry.store.Priority;
import io.tarry.store.WriteQueue;
import io.tarry.store.env.Clock;
import io.tarry.store.log.Entry;
import io.tarry.store.log.EntryKind;
import io.tarry.store.log.FrameBuilder;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.errors.InvalidRecordStateException;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.apache.kafka.common.protocol.Errors;

/** Makes, resets and removes the leader's share partitions, and writes their changes. Thread-safe. */
public final class SharePartitions implements LeaderListener {
    /** Over all groups. */
    static final int MAX_PARTITIONS = 100_000;

    private final WriteQueue writes;
    private final LeaderState leadership;
    private final Topics topics;
    private final Clock delayClock;
    private final ShareLog log;
    private final ShareMemory memory;

    /** Changed only on the writer thread, and empty on a follower. */
    private final Map<ShareKey, SharePartition> live = new ConcurrentHashMap<>();

    SharePartitions(
            WriteQueue writes,
            LeaderState leadership,
            Topics topics,
            Clock delayClock,
            ShareLog log,
            ShareMemory memory) {
        this.memory = memory;
        this.writes = writes;
        this.leadership = leadership;
        this.topics = topics;
        this.delayClock = delayClock;
        this.log = log;
    }

    /** Starts a group afresh at these offsets. {@link ShareProgress#NOT_STARTED} leaves alone a partition that it already has. */
    public CompletableFuture<?> reset(String groupId, Map<Partition, Long> startOffsets) {
        return Decision.submit(writes, ShareLog.resetBytes(groupId, startOffsets.size()), frame -> {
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
            ShareLog.addReset(frame, groupId, changes);
            changes.forEach((partition, offset) ->
                    create(ShareKey.of(groupId, partition), partition, new ShareProgress(offset)));
            return changes;
        });
    }

    public CompletableFuture<?> remove(String groupId, Collection<Partition> partitions) {
        return Decision.submit(writes, ShareLog.resetBytes(groupId, partitions.size()), frame -> {
            ShareLog.addRemoval(frame, groupId, partitions);
            partitions.forEach(partition -> retire(ShareKey.of(groupId, partition)));
            return partitions;
        });
    }

    /** As committed. */
    public ShareProgress.Summary summary(String groupId, Partition partition) {
        ShareProgress progress = log.partitions().get(ShareKey.of(groupId, partition));
        return progress == null ? ShareProgress.Summary.NONE : progress.summary();
    }

    /** By group. Only the leader has any. */
    public Map<String, ShareLag> lags() {
        return all().stream()
                .collect(Collectors.toMap(each -> each.key().groupId(), SharePartition::lag, ShareLag::plus));
    }

    Collection<SharePartition> all() {
        return live.values();
    }

    /** Throws an {@link ApiException} if this node does not serve it, or the sender may not read it. */
    SharePartition get(ShareRequest request, PartitionId id) {
        if (!leadership.isLeading()) {
            throw Errors.NOT_LEADER_OR_FOLLOWER.exception();
        }
        Partition partition = topics.partition(id.topicId(), id.index());
        if (!request.rights().allowOnTopic(AclOperation.READ, partition.topic().name())) {
            throw Errors.TOPIC_AUTHORIZATION_FAILED.exception();
        }
        SharePartition found = live.get(ShareKey.of(request.groupId(), partition));
        if (found == null) {
            throw new UnknownTopicOrPartitionException(
                    "The group has not been assigned this partition. Join it and subscribe first.");
        }
        return found;
    }

    /** Makes a change of at most {@code maxRuns} on the writer thread, and completes when it has committed. */
    CompletableFuture<?> write(SharePartition share, int maxRuns, Supplier<Collection<Run>> change) {
        return write(share, Priority.ESSENTIAL, 0, maxRuns, frame -> change.get());
    }

    /** The same, with other entries in the same frame. */
    CompletableFuture<?> write(
            SharePartition share,
            Priority priority,
            int otherBytes,
            int maxRuns,
            Function<FrameBuilder, Collection<Run>> change) {
        int maxBytes = otherBytes + ShareLog.progressBytes(share.key().groupId(), maxRuns);
        return Decision.submitQuick(writes, priority, () -> maxBytes, frame -> {
            if (share.isRetired() || !share.partition().acceptsWrites()) {
                throw new InvalidRecordStateException("The topic or the group's offsets have been deleted or reset.");
            }
            frame.beginChanges();
            Collection<Run> changed = change.apply(frame);
            ShareLog.addProgress(frame, share.key(), share.startOffset(), changed);
            return changed;
        });
    }

    private boolean has(String groupId, Partition partition) {
        return live.containsKey(ShareKey.of(groupId, partition));
    }

    private void create(ShareKey key, Partition partition, ShareProgress progress) {
        SharePartition replaced = live.put(key, new SharePartition(key, partition, progress, delayClock, memory));
        if (replaced != null) {
            replaced.retire();
        }
    }

    private void retire(ShareKey key) {
        SharePartition removed = live.remove(key);
        if (removed != null) {
            removed.retire();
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
                    .forEach(this::retire);
        }
    }
}
