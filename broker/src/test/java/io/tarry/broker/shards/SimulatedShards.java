package io.tarry.broker.shards;

import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.broker.Broker;
import io.tarry.broker.ShardContext;
import io.tarry.broker.cluster.Cluster;
import io.tarry.broker.cluster.ClusterMember;
import io.tarry.broker.cluster.ShardCall;
import io.tarry.broker.cluster.ShardDirectory;
import io.tarry.broker.cluster.ShardLayout;
import io.tarry.broker.node.NodeResources;
import io.tarry.broker.testing.TestBroker;
import io.tarry.broker.topic.TopicCreation;
import io.tarry.broker.topic.TopicDefinition;
import io.tarry.store.command.FeatureLevel;
import io.tarry.store.testing.SimulatedMachine;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BooleanSupplier;
import java.util.random.RandomGenerator;
import java.util.stream.IntStream;

/**
 * A cluster of shards that each have one replica, on a simulated machine. A killed shard keeps all that it has committed, as a replicated one does.
 * Requests can reach every running shard from any other, as if all were on one node.
 */
final class SimulatedShards implements AutoCloseable {
    private static final Duration TICK = Duration.ofMillis(50);

    final SimulatedCalls calls;

    private final RandomGenerator random;
    private final List<TestBroker> shards = new ArrayList<>();
    private ShardLayout layout = ShardLayout.ONE_SHARD;

    SimulatedShards(long seed, int count, Map<String, String> settings) {
        random = new SplittableRandom(seed);
        calls = new SimulatedCalls(random, this::nowMs, this::running);
        for (int shard = 0; shard < count; shard++) {
            int number = shard;
            var broker =
                    new TestBroker(random.nextLong(), 2 * TestBroker.SEGMENT_BYTES).madeBy(node -> open(number, node));
            settings.forEach(broker::set);
            shards.add(broker.allowFeatureLevel(shard == 0 ? FeatureLevel.WITH_ONE_SHARD : FeatureLevel.INITIAL));
            broker.start();
        }
        settle();
        await(first().sharding()
                .layoutAdmin()
                .writer()
                .change(before -> new ShardLayout(
                        0,
                        IntStream.range(0, count)
                                .mapToObj(shard -> new ShardLayout.Host(shard, "host:" + (shard + 1), "", false))
                                .toList(),
                        IntStream.range(0, count)
                                .mapToObj(shard -> ShardLayout.Assignment.NONE.on(List.of(shard)))
                                .toList())));
        await(first().sharding().whenCopied(IntStream.range(0, count).boxed().toList()));
    }

    private Broker open(int number, NodeResources node) {
        var self = new AtomicReference<Broker>();
        var directory = new Directory(() -> self.get().equals(running(number)));
        self.set(new Broker(
                SimulatedMachine.DATA,
                node,
                new ShardContext(number, directory, this::running, 1),
                store -> new OneReplica(store::start, number)));
        return self.get();
    }

    private Broker running(int shard) {
        return shard < shards.size() && shard(shard).isRunning() ? shard(shard).broker() : null;
    }

    int count() {
        return shards.size();
    }

    TestBroker shard(int number) {
        return shards.get(number);
    }

    /** The broker of shard 0. */
    Broker first() {
        return shard(0).broker();
    }

    /** The shard that has a partition's records. */
    TestBroker ownerOf(String topic, int partition) {
        return shard(shard(0).partition(topic, partition).shard());
    }

    long nowMs() {
        return shard(0).nowMs();
    }

    TopicDefinition createTopic(String name, int partitions, Map<String, String> settings) {
        return await(first().topicAdmin()
                .create(new TopicCreation(name, partitions, 1, Map.of(), settings), /* validateOnly= */ false));
    }

    /** Runs one step of a random shard's agents, or delivers one message. Returns that shard, the count for the network, or -1 if all are at rest. */
    int step() {
        int start = random.nextInt(count() + 1);
        for (int turn = 0; turn <= count(); turn++) {
            int chosen = (start + turn) % (count() + 1);
            if (chosen == count()
                    ? calls.deliverOne()
                    : shard(chosen).isRunning() && shard(chosen).runner().step()) {
                return chosen;
            }
        }
        return -1;
    }

    void settle() {
        for (int steps = 0; step() >= 0; steps++) {
            assertThat(steps).as("steps without coming to rest").isLessThan(1_000_000);
        }
    }

    /** Advances all clocks, and runs nothing. */
    void advanceClocks(Duration time) {
        shards.forEach(shard -> shard.clock().advance(time));
    }

    void runFor(Duration time) {
        for (long ticks = time.dividedBy(TICK); ticks > 0; ticks--) {
            settle();
            advanceClocks(TICK);
        }
        settle();
    }

    /** Runs the cluster until the future is done, for a minute of its time at most. Returns the result, or throws the failure. */
    <T> T await(CompletableFuture<T> future) {
        settle();
        for (long deadlineMs = nowMs() + 60_000; !future.isDone() && nowMs() < deadlineMs; ) {
            runFor(TICK);
        }
        assertThat(future).as("the answer after a minute").isDone();
        try {
            return future.join();
        } catch (CompletionException e) {
            throw e.getCause() instanceof RuntimeException failure ? failure : e;
        }
    }

    @Override
    public void close() {
        shards.forEach(TestBroker::close);
    }

    private static ClusterMember leaderOf(int shard) {
        return new ClusterMember(
                shard, "", ClusterMember.Role.LEADER, 0, 0, "", Map.of(), ClusterMember.Health.OK, FeatureLevel.LATEST);
    }

    private record OneReplica(Runnable startStore, int shard) implements Cluster {
        @Override
        public void start() {
            startStore.run();
        }

        @Override
        public boolean isReplicated() {
            return true;
        }

        @Override
        public List<ClusterMember> members() {
            return List.of(leaderOf(shard));
        }

        @Override
        public CompletableFuture<ByteBuffer> forward(ByteBuffer request, long timeoutMs) {
            throw new UnsupportedOperationException();
        }

        @Override
        public CompletableFuture<ByteBuffer> forwardHttp(ByteBuffer request, long timeoutMs) {
            throw new UnsupportedOperationException();
        }

        @Override
        public CompletableFuture<?> remove(int nodeId) {
            throw new UnsupportedOperationException();
        }
    }

    private final class Directory implements ShardDirectory {
        private final BooleanSupplier isAlive;

        Directory(BooleanSupplier isAlive) {
            this.isAlive = isAlive;
        }

        @Override
        public ShardLayout layout() {
            return layout;
        }

        @Override
        public void layoutCommitted(ShardLayout committed) {
            layout = committed.version() > layout.version() ? committed : layout;
        }

        @Override
        public Map<Integer, RunningNode> runningNodes() {
            return Map.of();
        }

        @Override
        public List<ClusterMember> replicasOf(int shard) {
            return running(shard) == null || calls.isCutOff(shard)
                    ? List.of()
                    : List.of(SimulatedShards.leaderOf(shard));
        }

        @Override
        public long logBytesOf(int shard) {
            return 0;
        }

        @Override
        public CompletableFuture<ByteBuffer> call(int shard, ShardCall call, ByteBuffer body, long timeoutMs) {
            return calls.call(shard, call, body, timeoutMs, isAlive);
        }
    }
}
