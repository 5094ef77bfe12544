package io.tarry.broker.fetch;

import static java.util.Objects.requireNonNull;

import io.tarry.broker.access.Permissions;
import io.tarry.broker.topic.Partition;
import io.tarry.broker.topic.Topic;
import io.tarry.broker.topic.Topics;
import java.util.function.IntFunction;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.record.internal.CompressionType;
import org.apache.kafka.common.resource.ResourceType;
import org.jspecify.annotations.Nullable;

/**
 * One partition of a {@link FetchSession}: the client's fetch position, the offsets last reported to the client, and
 * the partition's state at the last {@link #refresh}. Used only by the thread that is running the session's current
 * fetch, except for {@link #partitionChanged}.
 */
final class CachedPartition implements Partition.Watcher {
    private final FetchSession session;
    private FetchQuery.Position position;
    private @Nullable Partition partition;

    /** The reader of the partition's shard. It is null whenever the partition is. */
    private @Nullable PartitionReader reader;

    private boolean watching;
    private boolean cancelled;

    // The partition's state at the last refresh. A response is built from these copies, so that its offsets are
    // consistent.
    private Errors error = Errors.NONE;
    private long startOffset;
    private long stableOffset;
    private long endOffset;
    private boolean committedOnly;
    private int preferredNode = ReadRouting.NO_NODE;

    private long reportedStartOffset = -1;
    private long reportedStableOffset = -1;
    private long reportedEndOffset = -1;

    CachedPartition(FetchSession session, FetchQuery.Position position) {
        this.session = session;
        this.position = position;
    }

    void moveTo(FetchQuery.Position newPosition) {
        position = newPosition;
    }

    /** Copies the partition's current state, and checks whether the client may fetch from it. Reads no file. */
    void refresh(
            Topics topics, IntFunction<@Nullable PartitionReader> readers, FetchQuery query, Permissions permissions) {
        committedOnly = query.committedOnly();
        preferredNode = ReadRouting.NO_NODE;
        try {
            if (permissions.areEnforced()) {
                checkReadable(topics, permissions);
            }
            Partition found = resolve(topics, readers);
            PartitionReader shard = requireNonNull(reader);
            boolean leading = shard.isLeading();
            startOffset = found.startOffset();
            stableOffset = found.stableOffset();
            endOffset = found.endOffset();
            if (!leading && !query.routing().allowsFollower(found.shard())) {
                throw Errors.NOT_LEADER_OR_FOLLOWER.exception();
            }
            // This follower may just be lagging. OFFSET_OUT_OF_RANGE would make the client reset its offset.
            if (!leading && position.offset() > endOffset) {
                throw Errors.OFFSET_NOT_AVAILABLE.exception();
            }
            OffsetLookup.checkLeaderEpoch(position.currentLeaderEpoch(), shard.leaderEpoch());
            preferredNode = leading ? query.routing().preferredFollower(found.shard()) : ReadRouting.NO_NODE;
            error = query.readsZstd() || !found.topic().policy().compressesWith(CompressionType.ZSTD)
                    ? Errors.NONE
                    : Errors.UNSUPPORTED_COMPRESSION_TYPE;
        } catch (ApiException e) {
            error = Errors.forException(e);
        }
    }

    /**
     * Checks the READ permission. This runs before the topic is resolved, so that the error does not reveal whether a
     * topic of that name exists.
     */
    private void checkReadable(Topics topics, Permissions permissions) {
        FetchQuery.Key key = position.key();
        Topic byId = topics.withId(key.topicId());
        if (byId != null || !key.topicName().isEmpty()) {
            permissions.require(AclOperation.READ, ResourceType.TOPIC, byId == null ? key.topicName() : byId.name());
        }
    }

    private Partition resolve(Topics topics, IntFunction<@Nullable PartitionReader> readers) {
        if (partition == null
                || partition.topic().isDeleted()
                || requireNonNull(reader).guard().isClosed()) {
            forgetPartition();
            FetchQuery.Key key = position.key();
            Partition named = key.topicName().isEmpty() && !key.topicId().equals(Uuid.ZERO_UUID)
                    ? topics.partition(key.topicId(), key.partition())
                    : topics.partition(key.topicName(), key.partition());
            PartitionReader owner = readers.apply(named.shard());
            partition = owner == null ? null : owner.topics().counterpartOf(named);
            if (partition == null) {
                throw Errors.NOT_LEADER_OR_FOLLOWER.exception();
            }
            reader = owner;
        }
        return partition;
    }

    @Nullable
    PartitionReader reader() {
        return reader;
    }

    /** Notes that the partition's shard has closed since the last refresh. */
    void shardClosed() {
        forgetPartition();
        error = Errors.NOT_LEADER_OR_FOLLOWER;
    }

    /** Whether the last refresh found that no such partition exists, as opposed to its being on another node. */
    boolean isUnknown() {
        return partition == null && error != Errors.NOT_LEADER_OR_FOLLOWER;
    }

    int preferredNode() {
        return preferredNode;
    }

    boolean isRedirected() {
        return preferredNode != ReadRouting.NO_NODE;
    }

    FetchQuery.Position position() {
        return position;
    }

    /** Null if the last refresh found no such partition. */
    @Nullable
    Partition partition() {
        return partition;
    }

    Errors error() {
        return error;
    }

    boolean readsScheduleTopic() {
        return partition != null && partition.topic().isScheduleTopic();
    }

    long startOffset() {
        return startOffset;
    }

    long endOffset() {
        return endOffset;
    }

    long stableOffset() {
        return stableOffset;
    }

    boolean isCommittedOnly() {
        return committedOnly;
    }

    /** The offset up to which this client may read, exclusive. */
    long readableEnd() {
        if (isRedirected()) {
            return startOffset;
        }
        return committedOnly ? stableOffset : endOffset;
    }

    boolean isInRange() {
        return position.offset() >= startOffset && position.offset() <= endOffset;
    }

    boolean hasUpdate() {
        return error != Errors.NONE
                || position.offset() < readableEnd()
                || !isInRange()
                || stableOffset != reportedStableOffset
                || startOffset != reportedStartOffset
                || endOffset != reportedEndOffset;
    }

    /**
     * Records the offsets that are about to be sent to the client. Returns whether an incremental response must include
     * this partition.
     */
    boolean report(FetchResult.Part part) {
        boolean changed = isRedirected()
                || part.error() != Errors.NONE
                || part.bytes() > 0
                || part.divergence() != null
                || part.startOffset() != reportedStartOffset
                || part.stableOffset() != reportedStableOffset
                || part.endOffset() != reportedEndOffset;
        reportedStableOffset = part.stableOffset();
        reportedStartOffset = part.startOffset();
        reportedEndOffset = part.endOffset();
        return changed;
    }

    /**
     * Arranges for the session to be notified when the partition changes, or at once if it has changed since the last
     * refresh.
     */
    void watch() {
        if (partition != null) {
            partition.watch(this);
            watching = true;
            if (partition.endOffset() != endOffset
                    || partition.stableOffset() != stableOffset
                    || partition.startOffset() != startOffset
                    || partition.topic().isDeleted()) {
                partitionChanged();
            }
        }
    }

    @Override
    public void partitionChanged() {
        session.changed(this);
    }

    void cancel() {
        cancelled = true;
        if (watching && partition != null) {
            partition.unwatch(this);
        }
    }

    void forgetPartition() {
        if (watching && partition != null) {
            partition.unwatch(this);
        }
        partition = null;
        reader = null;
        watching = false;
    }

    boolean isCancelled() {
        return cancelled;
    }
}
