package io.tarry.coordinator.share;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.tarry.broker.Sharding;
import io.tarry.broker.cluster.ShardCall;
import io.tarry.broker.topic.Partition;
import io.tarry.broker.topic.Topics;
import io.tarry.coordinator.share.state.ShareKey;
import io.tarry.coordinator.share.state.ShareLag;
import io.tarry.coordinator.share.state.ShareProgress;
import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;
import io.tarry.store.command.LeaderState;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.common.protocol.Errors;

/**
 * Gives the group coordinator the state of share partitions, whichever shard they are on. That state lives in the log of its partition, so shard 0
 * calls the leaders of the other shards, where this same class answers. Thread-safe.
 *
 * <pre>
 * CHANGE_SHARE_STATE  | state epoch (8) | group | removes (1) | { topic (4) | partition (4) | start offset (8) } ... |
 * READ_SHARE_STATE    | for all groups (1) | group |
 * answer              | { group | topic (4) | partition (4) | start offset (8) | finished (8) | lag (8) | waiting (8) } ... |
 * </pre>
 */
public final class ClusterShares {
    /** How far one group has got in one partition. */
    public record Status(ShareKey key, ShareProgress.Summary summary, ShareLag lag) {}

    /** The statuses that were found, and the shards that did not answer. */
    public record Statuses(List<Status> found, Set<Integer> missingShards) {}

    private final Topics topics;
    private final SharePartitions partitions;
    private final Sharding sharding;
    private final LeaderState leadership;

    // Guarded by this.
    private int changesSent;
    private long lastStateEpoch;

    ClusterShares(Topics topics, SharePartitions partitions, Sharding sharding, LeaderState leadership) {
        this.topics = topics;
        this.partitions = partitions;
        this.sharding = sharding;
        this.leadership = leadership;
        sharding.calls().register(ShardCall.CHANGE_SHARE_STATE, this::answerChange);
        sharding.calls().register(ShardCall.READ_SHARE_STATE, this::answerRead);
    }

    /** See {@link SharePartitions#reset}. */
    public CompletableFuture<?> reset(String groupId, Map<Partition, Long> startOffsets) {
        return change(groupId, /* removes= */ false, startOffsets);
    }

    public CompletableFuture<?> remove(String groupId, Collection<Partition> removed) {
        return change(
                groupId,
                /* removes= */ true,
                removed.stream()
                        .collect(Collectors.toMap(partition -> partition, partition -> ShareProgress.NOT_STARTED)));
    }

    private CompletableFuture<?> change(String groupId, boolean removes, Map<Partition, Long> startOffsets) {
        var byShard = new TreeMap<Integer, Map<Partition, Long>>();
        startOffsets.forEach(
                (partition, offset) -> byShard.computeIfAbsent(partition.shard(), first -> new LinkedHashMap<>())
                        .put(partition, offset));
        // A shard takes a partition that it does not know for a deleted one, so it must first have every topic.
        return CompletableFuture.allOf(byShard.entrySet().stream()
                .map(each -> each.getKey() == sharding.number()
                        ? changeHere(groupId, removes, each.getValue())
                        : sharding.whenCopied(List.of(each.getKey()))
                                .thenCompose(copied -> send(each.getKey(), groupId, removes, each.getValue())))
                .toArray(CompletableFuture<?>[]::new));
    }

    /** The state epoch rises with each call and each new coordinator, so a call that arrives late cannot undo a later one. */
    private synchronized CompletableFuture<Decoder> send(
            int shard, String groupId, boolean removes, Map<Partition, Long> startOffsets) {
        Encoder body = new Encoder()
                .putInt(leadership.leaderEpoch())
                .putInt(++changesSent)
                .putString(groupId)
                .putByte(removes ? 1 : 0);
        startOffsets.forEach((partition, offset) -> partition.id().write(body).putLong(offset));
        return sharding.directory().call(shard, ShardCall.CHANGE_SHARE_STATE, body);
    }

    private synchronized CompletableFuture<Encoder> answerChange(Decoder call) {
        long stateEpoch = call.getLong();
        if (stateEpoch <= lastStateEpoch) {
            throw Errors.FENCED_STATE_EPOCH.exception();
        }
        lastStateEpoch = stateEpoch;
        String groupId = call.getString();
        boolean removes = call.getByte() != 0;
        var startOffsets = new LinkedHashMap<Partition, Long>();
        while (call.hasMore()) {
            Partition partition = topics.find(call.getInt(), call.getInt());
            long offset = call.getLong();
            if (partition != null) {
                startOffsets.put(partition, offset);
            }
        }
        return changeHere(groupId, removes, startOffsets).thenApply(done -> new Encoder(0));
    }

    private CompletableFuture<?> changeHere(String groupId, boolean removes, Map<Partition, Long> startOffsets) {
        return removes ? partitions.remove(groupId, startOffsets.keySet()) : partitions.reset(groupId, startOffsets);
    }

    /** Reads the share partitions of one group, or of all if none is named, from the given shards. It never fails. */
    public CompletableFuture<Statuses> read(Optional<String> groupId, Collection<Integer> shards) {
        var found = new ConcurrentLinkedQueue<Status>();
        Set<Integer> missing = ConcurrentHashMap.newKeySet();
        var calls = new ArrayList<CompletableFuture<?>>();
        for (int shard : shards) {
            if (shard == sharding.number()) {
                statusesHere(groupId).forEach(found::add);
                continue;
            }
            Encoder body = new Encoder().putByte(groupId.isEmpty() ? 1 : 0).putString(groupId.orElse(""));
            calls.add(sharding.directory()
                    .call(shard, ShardCall.READ_SHARE_STATE, body)
                    .handle((answer, failure) -> {
                        while (answer != null && answer.hasMore()) {
                            found.add(new Status(
                                    new ShareKey(answer.getString(), answer.getInt(), answer.getInt()),
                                    new ShareProgress.Summary(answer.getLong(), answer.getLong()),
                                    new ShareLag(answer.getLong(), answer.getLong())));
                        }
                        return failure != null && missing.add(shard);
                    }));
        }
        return CompletableFuture.allOf(calls.toArray(CompletableFuture<?>[]::new))
                .thenApply(done -> new Statuses(List.copyOf(found), missing));
    }

    private CompletableFuture<Encoder> answerRead(Decoder call) {
        var answer = new Encoder();
        statusesHere(call.getByte() != 0 ? Optional.empty() : Optional.of(call.getString()))
                .forEach(status -> answer.putString(status.key().groupId())
                        .putInt(status.key().topicNumber())
                        .putInt(status.key().index())
                        .putLong(status.summary().startOffset())
                        .putLong(status.summary().finishedRecords())
                        .putLong(status.lag().lag())
                        .putLong(status.lag().waitingRetries()));
        return completedFuture(answer);
    }

    private Stream<Status> statusesHere(Optional<String> groupId) {
        return partitions.all().stream()
                .filter(share -> groupId.map(share.key().groupId()::equals).orElse(true))
                .map(share -> new Status(
                        share.key(), partitions.summary(share.key().groupId(), share.partition()), share.lag()));
    }
}
