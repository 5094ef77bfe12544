package io.tarry.broker;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.tarry.broker.balance.LayoutAdmin;
import io.tarry.broker.balance.LayoutWriter;
import io.tarry.broker.balance.ShardController;
import io.tarry.broker.cluster.Cluster;
import io.tarry.broker.cluster.MetadataCopies;
import io.tarry.broker.cluster.ReplicaLimit;
import io.tarry.broker.cluster.ShardCall;
import io.tarry.broker.cluster.ShardCallHandlers;
import io.tarry.broker.cluster.ShardDirectory;
import io.tarry.broker.cluster.ShardLayout;
import io.tarry.broker.metadata.MetadataPublisher;
import io.tarry.broker.metadata.MetadataReceiver;
import io.tarry.broker.metadata.MetadataState;
import io.tarry.broker.metadata.WholeMetadata;
import io.tarry.broker.topic.ClusterOffsets;
import io.tarry.broker.topic.TopicAdmin;
import io.tarry.broker.topic.Topics;
import io.tarry.store.Store;
import io.tarry.store.codec.Encoder;
import io.tarry.store.command.LoggedMap;
import io.tarry.store.env.Clock;
import io.tarry.store.env.Environment;
import java.time.Duration;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.IntSupplier;

/**
 * Assembles the parts through which one shard works with the others. Shard 0 publishes the metadata and decides the layout, and any other shard
 * receives both. Thread-safe.
 */
public final class Sharding implements MetadataCopies {
    private final Store store;
    private final ShardContext context;
    private final ShardCallHandlers calls;
    private final MetadataState state;
    private final List<LoggedMap<?, ?>> tables = new CopyOnWriteArrayList<>();
    private final MetadataPublisher publisher;
    private final LayoutWriter layoutWriter;
    private final ClusterOffsets offsets;
    private volatile boolean controls;

    Sharding(Store store, ShardContext context, Topics topics, Environment env) {
        this.store = store;
        this.context = context;
        calls = new ShardCallHandlers(store);
        state = new MetadataState(context.number(), context.directory());
        var metadata = new WholeMetadata(state, store.featureLevel(), topics, tables);
        publisher = new MetadataPublisher(store, store, metadata, context.directory(), env.clock());
        layoutWriter = new LayoutWriter(store, state, store.featureLevel(), new ReplicaLimit(env.heap()));
        offsets = new ClusterOffsets(topics, context.directory());
        store.addStateMachine(state);
        if (context.number() == 0) {
            calls.register(
                    ShardCall.REGISTER_NODE,
                    call -> layoutAdmin().register(ShardLayout.Host.read(call)).thenApply(listed -> new Encoder(0)));
            calls.register(
                    ShardCall.FIND_TOPIC,
                    call -> completedFuture(Optional.ofNullable(topics.named(call.getString()))
                            .map(topic -> topic.definition().write(new Encoder().putInt(topic.number())))
                            .orElseGet(Encoder::new)));
        } else {
            var receiver = new MetadataReceiver(store, metadata);
            store.addLeaderListener(receiver);
            calls.register(ShardCall.COPY_METADATA, receiver::receive);
            calls.register(ShardCall.READ_OFFSETS, offsets::answer);
        }
    }

    /** Has every shard keep a copy of a table that shard 0 changes. Call it before the store starts. */
    public void copyToAllShards(LoggedMap<?, ?> table) {
        tables.add(table);
        table.awaitAfterEachChange(() -> whenCopied(List.of()));
    }

    /** Makes shard 0 of a cluster publish its metadata and keep the layout up to date, whenever it leads. Call it before the store starts. */
    void prepareToControl() {
        store.addLeaderListener(publisher);
        controls = true;
    }

    /** The store must have started. */
    void startControlling(Cluster cluster, IntSupplier wantedShards, TopicAdmin topics, Clock clock) {
        store.run("metadata", publisher);
        store.whenLeading(publisher::wake);
        store.run(
                "shard-controller",
                new ShardController(
                        layoutWriter, store, cluster, context.directory(), wantedShards, publisher, topics, clock));
    }

    public int number() {
        return context.number();
    }

    public ShardDirectory directory() {
        return context.directory();
    }

    public ShardCallHandlers calls() {
        return calls;
    }

    /** Returns whether this is the leader of shard 0, which changes the metadata and coordinates groups and transactions. */
    public boolean isController() {
        return context.number() == 0 && store.isLeading();
    }

    /** Returns how many changes to the metadata this shard has, or -1 if it has no whole copy. */
    public long metadataVersion() {
        MetadataState.Progress progress = state.progress();
        return progress.isWhole() ? progress.version() : -1;
    }

    public LayoutAdmin layoutAdmin() {
        return new LayoutAdmin(layoutWriter, context.directory());
    }

    public ClusterOffsets offsets() {
        return offsets;
    }

    /** Forgets the nodes of the cluster that a restored shard 0 came from. Its shards are assigned anew when it next leads a cluster. */
    public CompletableFuture<?> forgetNodes(int shardCount) {
        return layoutWriter.change(layout -> new ShardLayout(
                layout.version(), List.of(), Collections.nCopies(shardCount, ShardLayout.Assignment.NONE)));
    }

    /** See {@link MetadataPublisher#holdFor}. */
    public void holdMetadataFor(Duration time) {
        publisher.holdFor(time);
    }

    @Override
    public CompletableFuture<?> whenCopied(Collection<Integer> requiredShards) {
        return controls ? publisher.whenCopied(requiredShards) : completedFuture(true);
    }
}
