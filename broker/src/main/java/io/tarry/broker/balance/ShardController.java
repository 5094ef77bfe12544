package io.tarry.broker.balance;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.tarry.broker.cluster.Cluster;
import io.tarry.broker.cluster.ClusterMember;
import io.tarry.broker.cluster.ShardDirectory;
import io.tarry.broker.cluster.ShardLayout;
import io.tarry.broker.metadata.MetadataPublisher;
import io.tarry.broker.topic.TopicAdmin;
import io.tarry.store.command.FeatureLevel;
import io.tarry.store.command.LeaderState;
import io.tarry.store.env.Agent;
import io.tarry.store.env.Clock;
import io.tarry.store.monitor.ThrottledLog;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.IntSupplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.kafka.common.protocol.Errors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Makes the changes to the layout that need no operator, on the leader of shard 0. It adds shards up to {@code cluster.shards}, opens each to topics
 * once it has its replicas, and takes a node off the list once it has been drained. Owned by its own thread.
 */
public final class ShardController extends Agent {
    private static final Logger LOG = LoggerFactory.getLogger(ShardController.class);

    private static final long INTERVAL_NS = TimeUnit.MILLISECONDS.toNanos(100);

    /** How long the first shards wait for a node that the settings name, so that a new cluster starts out balanced. */
    private static final long JOIN_WAIT_NS = TimeUnit.SECONDS.toNanos(30);

    private final LayoutWriter writer;
    private final LeaderState leadership;
    private final Cluster firstShard;
    private final ShardDirectory directory;
    private final IntSupplier wantedShards;
    private final MetadataPublisher publisher;
    private final TopicAdmin topics;
    private final Clock clock;
    private final ThrottledLog problems;
    private CompletableFuture<?> step = completedFuture(true);
    private long followedAtNs;

    /** How many founded shards the dead-letter topics are known to have a partition on. */
    private volatile long deadLetterShards = 1;

    public ShardController(
            LayoutWriter writer,
            LeaderState leadership,
            Cluster firstShard,
            ShardDirectory directory,
            IntSupplier wantedShards,
            MetadataPublisher publisher,
            TopicAdmin topics,
            Clock clock) {
        this.writer = writer;
        this.leadership = leadership;
        this.firstShard = firstShard;
        this.directory = directory;
        this.wantedShards = wantedShards;
        this.publisher = publisher;
        this.topics = topics;
        this.clock = clock;
        problems = new ThrottledLog(LOG, clock::monotonicNs);
        followedAtNs = clock.monotonicNs();
    }

    @Override
    public long work() {
        if (!leadership.isLeading()) {
            followedAtNs = clock.monotonicNs();
        } else if (step.isDone()) {
            step = nextStep().whenComplete((done, failure) -> {
                if (failure != null && leadership.isLeading()) {
                    problems.warn(
                            "The shards could not be brought up to date, and this is tried again: {}",
                            Errors.maybeUnwrapException(failure).getMessage());
                }
            });
        }
        return INTERVAL_NS;
    }

    private CompletableFuture<?> nextStep() {
        ShardLayout layout = writer.committed();
        if (!improve(layout).equals(layout)) {
            return writer.change(this::improve).thenAccept(after -> log(layout, after));
        }
        long founded = layout.shards().stream()
                .filter(ShardLayout.Assignment::isFounded)
                .count();
        return founded > deadLetterShards
                ? topics.extendDeadLetterTopics().thenRun(() -> deadLetterShards = founded)
                : completedFuture(true);
    }

    private ShardLayout improve(ShardLayout layout) {
        // Another node can know a newer layout than this log only if shard 0 has been recovered from a replica that was
        // behind.
        ShardLayout newest = directory.layout();
        if (newest.version() > layout.version() && layout.equals(writer.committed())) {
            return newest;
        }
        int shardCount = Math.max(wantedShards.getAsInt(), layout.shardCount());
        if (!layout.isAssigned()) {
            return shardCount > 1 && isReadyForShards() ? firstAssignment(layout, shardCount) : layout;
        }
        return withoutDrainedNodes(withFoundedShards(withNewShards(layout, shardCount)));
    }

    private boolean isReadyForShards() {
        List<ClusterMember> members = firstShard.members();
        boolean hasWaited = clock.monotonicNs() - followedAtNs > JOIN_WAIT_NS;
        if (members.stream()
                .anyMatch(member -> member.maxFeatureLevel() < FeatureLevel.SHARDS || member.lagBytes() < 0)) {
            if (hasWaited) {
                problems.warn(
                        "The cluster has one shard until every node is running and supports feature level {}. 'tarry cluster status' shows which does not.",
                        FeatureLevel.SHARDS);
            }
            return false;
        }
        return members.size() >= firstShard.configuredNodeCount() || (hasWaited && members.size() > 1);
    }

    /**
     * Lists the members of shard 0 as the nodes, and assigns every shard. Shard 0 keeps its leader. After a restore, each other shard stays on the
     * node that has its folder, which founds it again.
     */
    private ShardLayout firstAssignment(ShardLayout layout, int shardCount) {
        List<ClusterMember> members = firstShard.members();
        Optional<ClusterMember> leader =
                members.stream().filter(ClusterMember::leads).findAny();
        if (leader.isEmpty()) {
            return layout;
        }
        ShardLayout seeded = layout.withShard(
                0, ShardLayout.Assignment.NONE.on(List.of(leader.get().id())));
        for (ClusterMember member : members) {
            seeded = seeded.withNode(
                    new ShardLayout.Host(member.id(), member.address(), member.rack(), /* isDraining= */ false));
        }
        Set<Integer> nodeIds = members.stream().map(ClusterMember::id).collect(Collectors.toSet());
        for (int shard = 1; shard < layout.shardCount(); shard++) {
            Optional<Integer> holder = holderOf(shard).filter(nodeIds::contains);
            if (holder.isEmpty()) {
                return layout;
            }
            seeded = seeded.withShard(shard, new ShardLayout.Assignment(List.of(holder.get()), holder.get(), -1));
        }
        return new ShardPlanner(seeded, nodeIds)
                .fillUpTo(shardCount, shard -> shard >= layout.shardCount())
                .result();
    }

    private Optional<Integer> holderOf(int shard) {
        return directory.runningNodes().values().stream()
                .filter(node -> node.shards().contains(shard))
                .map(ShardDirectory.RunningNode::id)
                .findAny();
    }

    /** New shards wait until enough nodes are running for all their replicas. */
    private ShardLayout withNewShards(ShardLayout layout, int shardCount) {
        Set<Integer> running = directory.runningNodes().keySet();
        List<ShardLayout.Host> staying =
                layout.nodes().stream().filter(node -> !node.isDraining()).toList();
        boolean hasNodes =
                staying.stream().filter(node -> running.contains(node.id())).count()
                        >= Math.min(ShardLayout.REPLICAS, staying.size());
        return shardCount > layout.shardCount() && hasNodes
                ? new ShardPlanner(layout, running)
                        .fillUpTo(shardCount, shard -> shard >= layout.shardCount())
                        .result()
                : layout;
    }

    private ShardLayout withFoundedShards(ShardLayout layout) {
        ShardLayout after = layout;
        for (int shard = 1; shard < layout.shardCount(); shard++) {
            ShardLayout.Assignment wanted = layout.shards().get(shard);
            if (!wanted.isFounded()
                    && publisher.hasCopy(shard)
                    && directory.replicasOf(shard).stream()
                                    .filter(ClusterMember::isInSync)
                                    .count()
                            >= wanted.replicas().size()) {
                after = after.withShard(
                        shard,
                        new ShardLayout.Assignment(
                                wanted.replicas(), ShardLayout.Assignment.FOUNDED, wanted.handOverThroughEpoch()));
            }
        }
        return after;
    }

    private ShardLayout withoutDrainedNodes(ShardLayout layout) {
        ShardLayout after = layout;
        for (ShardLayout.Host node : layout.nodes()) {
            if (node.isDraining()
                    && IntStream.range(0, layout.shardCount())
                            .boxed()
                            .flatMap(shard -> directory.replicasOf(shard).stream())
                            .noneMatch(member -> member.id() == node.id())) {
                after = after.withoutNode(node.id());
            }
        }
        return after;
    }

    private static void log(ShardLayout before, ShardLayout after) {
        for (int shard = before.isAssigned() ? before.shardCount() : 0; shard < after.shardCount(); shard++) {
            LOG.info(
                    "Shard {} is assigned to the nodes {}.",
                    shard,
                    after.shards().get(shard).replicas());
        }
        before.nodes().stream()
                .filter(node -> after.node(node.id()).isEmpty())
                .forEach(node -> LOG.info("Node {} has been drained, and is no longer a member.", node.id()));
    }
}
