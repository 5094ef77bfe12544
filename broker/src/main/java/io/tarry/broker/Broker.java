package io.tarry.broker;

import io.tarry.broker.access.AccessControl;
import io.tarry.broker.browse.RecordBrowser;
import io.tarry.broker.browse.TopicBrowser;
import io.tarry.broker.clean.Compactor;
import io.tarry.broker.clean.TopicCleaningPolicy;
import io.tarry.broker.cluster.Cluster;
import io.tarry.broker.cluster.ClusterMember;
import io.tarry.broker.cluster.NodeSummaries;
import io.tarry.broker.cluster.ReplicaLimit;
import io.tarry.broker.cluster.ShardCall;
import io.tarry.broker.cluster.ShardDirectory;
import io.tarry.broker.cluster.SingleNodeCluster;
import io.tarry.broker.config.BrokerConfig;
import io.tarry.broker.config.BrokerSettings;
import io.tarry.broker.config.ConfigurableResources;
import io.tarry.broker.config.TopicSettings;
import io.tarry.broker.fetch.FetchManager;
import io.tarry.broker.fetch.LongPolls;
import io.tarry.broker.fetch.OffsetLookup;
import io.tarry.broker.fetch.PartitionReader;
import io.tarry.broker.fetch.ReadGuard;
import io.tarry.broker.find.KeySearch;
import io.tarry.broker.node.NodeResources;
import io.tarry.broker.positions.RelayPositions;
import io.tarry.broker.produce.AppendLimits;
import io.tarry.broker.produce.BatchAppender;
import io.tarry.broker.produce.FirstSequenceGuard;
import io.tarry.broker.producer.ProducerIds;
import io.tarry.broker.topic.TopicAdmin;
import io.tarry.broker.topic.TopicResources;
import io.tarry.broker.topic.Topics;
import io.tarry.broker.txn.TransactionCoordinator;
import io.tarry.scheduler.Scheduler;
import io.tarry.scheduler.accept.ScheduleTopic;
import io.tarry.scheduler.admin.TimerAdmin;
import io.tarry.store.Store;
import io.tarry.store.clean.LogCleaner;
import io.tarry.store.codec.Encoder;
import io.tarry.store.command.LeaderState;
import io.tarry.store.command.WriteQueue;
import io.tarry.store.env.AgentRunner;
import io.tarry.store.env.Clock;
import io.tarry.store.env.Environment;
import io.tarry.store.folder.StoreOpenException;
import io.tarry.store.folder.StoreStatus;
import io.tarry.store.key.KeyIndex;
import io.tarry.store.queue.StoreReader;
import io.tarry.store.record.DecompressorPool;
import io.tarry.store.replica.LogCopy;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executor;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Wires together the topics, producers, timers and transactions of one shard. State that belongs to the node and outlives
 * the log is in {@link NodeResources}. Thread-safe.
 */
public final class Broker implements AutoCloseable {
    private static final int READER_THREADS = 8;

    private final NodeResources node;
    private final Environment env;
    private final ShardContext context;
    private final Store store;
    private final Sharding sharding;
    private final PartitionRouter router;
    private final ReadGuard readGuard = new ReadGuard();
    private final PartitionReader partitionReader;
    private final Cluster cluster;
    private final LongPolls polls;
    private final AgentRunner.Pool readers;
    private final TopicSettings topicSettings;
    private final Topics topics;
    private final TopicAdmin topicAdmin;
    private final BrokerSettings settings;
    private final Scheduler scheduler;
    private final ProducerIds producerIds;
    private final TransactionCoordinator transactions;
    private final BatchAppender appender;
    private final FetchManager fetchManager;
    private final OffsetLookup offsets;
    private final KeyIndex keyIndex;
    private final LogCleaner cleaner;
    private final AccessControl access;
    private final RelayPositions relayPositions;

    /** Opens the log of a standalone node, which is not part of a cluster. */
    public Broker(Path folder, NodeResources node) {
        this(folder, node, 0);
    }

    /** Opens one shard's log by itself, as a tool does. */
    public Broker(Path folder, NodeResources node, int shard) {
        this(
                folder,
                node,
                ShardContext.alone(shard),
                store -> new SingleNodeCluster(
                        store::start, store, store, node.config().nodeId()));
    }

    /**
     * Locks the data folder. Other modules may then add their state machines to the {@link #store}, before
     * {@link #start} is called.
     *
     * @param clusterOf creates the {@link Cluster} for the store, which has not started yet
     * @throws StoreOpenException if the folder is in use or unreadable
     */
    public Broker(Path folder, NodeResources node, ShardContext context, Function<Store, Cluster> clusterOf) {
        this.context = context;
        this.node = node;
        BrokerConfig config = node.config();
        env = node.env().sharedAmong(context.replicasOnNode());
        ShardDirectory directory = context.directory();
        topicSettings = new TopicSettings(config, env.clock());
        store = new Store(config.storeConfig(folder), env, node.storeMetrics(), node.stateBudget());
        cluster = clusterOf.apply(store);
        readers = env.runner().pool("reader", READER_THREADS);

        topics = new Topics(
                context.number(), () -> directory.layout().shardCount(), topicSettings, config.producerExpiryMs());
        topics.countIn(store.stateBudget());
        sharding = new Sharding(store, context, topics, env);
        router = new PartitionRouter(this, context);
        topicAdmin = new TopicAdmin(
                store,
                store.featureLevel(),
                store.stateBudget(),
                cluster,
                directory,
                sharding,
                topics,
                topicSettings,
                config);
        settings = new BrokerSettings(
                store,
                cluster,
                directory,
                new ReplicaLimit(env.heap()),
                sharding,
                () -> sharding.metadataVersion() < 0,
                config,
                topicSettings,
                node.startupPause(),
                this::applySettings);
        access = new AccessControl(store, config.access(), node.quotaMeters());

        scheduler = new Scheduler(
                store, env.withClock(node.delayClock()), topics, readers, node.timerCounters(context.number()));
        producerIds = new ProducerIds(context.number(), store);
        relayPositions = new RelayPositions(store);
        keyIndex = new KeyIndex(store, env, node.decompressors(), topics::indexesKeys, node.storeMetrics());
        transactions = new TransactionCoordinator(
                store,
                topics,
                topicSettings,
                producerIds,
                scheduler,
                readers,
                directory,
                sharding.calls(),
                env.clock(),
                config.transactions());
        var firstSequences = new FirstSequenceGuard(env.clock());
        store.whenLeading(() -> {
            // Batches for the existing topics may still be waiting at the former leader.
            if (cluster.isReplicated()
                    && topics.all().stream().anyMatch(topic -> topic.number() != ScheduleTopic.NUMBER)) {
                firstSequences.writesWereInterrupted();
            }
        });
        appender = new BatchAppender(
                store,
                scheduler,
                transactions,
                keyIndex,
                new AppendLimits(topics, scheduler, store.stateBudget(), firstSequences, config),
                node.decompressors(),
                node.rewriteMemory(),
                node.produceCounters(),
                env.heap(),
                config.delayRules(),
                node.delayClock());

        offsets = new OffsetLookup(store, store, node.decompressors());
        polls = new LongPolls(readers);
        partitionReader = new PartitionReader(topics, readGuard, store, store, offsets, env.clock());
        fetchManager = new FetchManager(
                partitionReader,
                this::partitionReaderOf,
                polls,
                node.fetchSessions(),
                node.fetchResponseMemory(),
                config.fetchMaxBytes());
        cleaner = newCleaner(config);

        store.addIndex(keyIndex);
        List.of(settings.table(), topics, producerIds, relayPositions).forEach(store::addStateMachine);
        sharding.copyToAllShards(settings.table());
        access.tables().forEach(sharding::copyToAllShards);
        sharding.calls()
                .register(
                        ShardCall.PRODUCER_ID,
                        call -> producerIds.allocate().thenApply(id -> new Encoder().putLong(id)));
        if (controlsShards()) {
            sharding.prepareToControl();
        }
    }

    private boolean controlsShards() {
        return cluster.isReplicated() && context.number() == 0;
    }

    private @Nullable PartitionReader partitionReaderOf(int shard) {
        Broker owner = router.local(shard);
        return owner == null ? null : owner.partitionReader;
    }

    private LogCleaner newCleaner(BrokerConfig config) {
        var compactor = new Compactor(
                store,
                topics,
                relayPositions,
                node.decompressors(),
                env,
                store.indexFolder("compaction"),
                Math.min(config.compactionMapBytes(), env.heap().compactionBytes()));
        var policy = new TopicCleaningPolicy(
                store, topics, relayPositions, scheduler, transactions, compactor, keyIndex, env.clock());
        return new LogCleaner(
                store,
                policy,
                env.clock(),
                config.cleaningIntervalMs(),
                config.cleaningBytesPerSecond() / context.replicasOnNode());
    }

    /**
     * Recovers the log, then starts accepting appends and releasing timers.
     *
     * @throws StoreOpenException if the data is damaged
     */
    public void start() {
        cluster.start();
        scheduler.setPaused(settings.isReleasePaused());
        scheduler.start();
        transactions.start(cluster.isReplicated());
        if (controlsShards()) {
            sharding.startControlling(cluster, settings::wantedShards, topicAdmin, env.clock());
        }
        store.run("indexer", keyIndex.agent());
        store.run("cleaner", cleaner);
    }

    /** Starts on a folder that has just been restored, in at least this term. Nothing is released or cleaned, and nothing times out. */
    public void startForRestore(long minTerm) {
        store.startFromTerm(minTerm);
        scheduler.setPaused(true);
        scheduler.start();
        store.run("indexer", keyIndex.agent());
    }

    /** See {@link Store#copyLog}. */
    public CompletableFuture<LogCopy> copyLog() {
        return store.copyLog();
    }

    private void applySettings() {
        topics.refreshPolicies();
        scheduler.setPaused(settings.isReleasePaused());
    }

    public BrokerConfig config() {
        return node.config();
    }

    public Environment env() {
        return env;
    }

    /** The clock that decides when timers are due. */
    public Clock delayClock() {
        return node.delayClock();
    }

    /** The whole store, for classes that wire up a module. Other classes should use one of the narrower views below. */
    public Store store() {
        return store;
    }

    /** See {@link Store#failure}. */
    public CompletionStage<Throwable> failure() {
        return store.failure();
    }

    public LeaderState leadership() {
        return store;
    }

    public WriteQueue writes() {
        return store;
    }

    public StoreReader storeReader() {
        return store;
    }

    public StoreStatus storeStatus() {
        return store;
    }

    public LongPolls longPolls() {
        return polls;
    }

    /**
     * Completes when the writer thread and the release thread have each run a task, which shows that neither is stuck.
     */
    public CompletableFuture<?> ping() {
        return CompletableFuture.allOf(
                store.onWriter(() -> {}), scheduler.admin().ping());
    }

    /** The replicas of this shard. */
    public Cluster cluster() {
        return cluster;
    }

    /** All nodes of the cluster, in order of id. With several shards, each stands for the worst of its replicas, and the one that leads shard 0 is the leader. */
    public List<ClusterMember> nodes() {
        return context.directory().layout().isAssigned() ? NodeSummaries.of(context.directory()) : cluster.members();
    }

    public Sharding sharding() {
        return sharding;
    }

    public PartitionRouter router() {
        return router;
    }

    public ReadGuard readGuard() {
        return readGuard;
    }

    /** Threads for reads that may wait for the disk. */
    public Executor readers() {
        return readers;
    }

    public Topics topics() {
        return topics;
    }

    public TopicSettings topicSettings() {
        return topicSettings;
    }

    public TopicAdmin topicAdmin() {
        return topicAdmin;
    }

    public BrokerSettings settings() {
        return settings;
    }

    /** The kinds of resource whose settings this module manages: the broker and topics. */
    public List<ConfigurableResources> configurables() {
        return List.of(settings, new TopicResources(topics, topicAdmin, topicSettings));
    }

    public AccessControl access() {
        return access;
    }

    public ProducerIds producerIds() {
        return producerIds;
    }

    public TransactionCoordinator transactions() {
        return transactions;
    }

    public BatchAppender appender() {
        return appender;
    }

    public TimerAdmin timers() {
        return scheduler.admin();
    }

    /** See {@link Scheduler#setHorizon}. */
    public void setReleaseHorizon(long dueMs) {
        scheduler.setHorizon(dueMs);
    }

    public RelayPositions relayPositions() {
        return relayPositions;
    }

    public DecompressorPool decompressors() {
        return node.decompressors();
    }

    public KeySearch keySearch() {
        return new KeySearch(store, topics, keyIndex, node.decompressors(), readers);
    }

    public KeyIndex keyIndex() {
        return keyIndex;
    }

    public RecordBrowser browser() {
        return new RecordBrowser(store, node.decompressors());
    }

    public TopicBrowser topicBrowser() {
        return new TopicBrowser(store, offsets, node.decompressors());
    }

    public FetchManager fetchManager() {
        return fetchManager;
    }

    public OffsetLookup offsets() {
        return offsets;
    }

    /** Stops the threads and unmaps the files. No thread may use the broker during or after this call. */
    @Override
    public void close() {
        readGuard.close();
        store.stopAgents();
        readers.stop();
        cleaner.close();
        store.close();
        scheduler.close();
        keyIndex.close();
        node.fetchSessions().forgetPartitions();
        // A fetch that has entered another shard may still be waiting for one of these partitions.
        topics.notifyAllWatchers();
    }
}
