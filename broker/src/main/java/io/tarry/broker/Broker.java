package io.tarry.broker;

import io.tarry.broker.access.Access;
import io.tarry.broker.browse.RecordBrowser;
import io.tarry.broker.clean.Compactor;
import io.tarry.broker.clean.TopicCleaning;
import io.tarry.broker.cluster.Alone;
import io.tarry.broker.cluster.Cluster;
import io.tarry.broker.config.BrokerConfig;
import io.tarry.broker.config.BrokerSettings;
import io.tarry.broker.config.Configurable;
import io.tarry.broker.config.TopicSettings;
import io.tarry.broker.fetch.Fetches;
import io.tarry.broker.fetch.OffsetLookup;
import io.tarry.broker.find.KeySearch;
import io.tarry.broker.produce.AppendLimits;
import io.tarry.broker.produce.Appends;
import io.tarry.broker.producer.ProducerIds;
import io.tarry.broker.topic.TopicAdmin;
import io.tarry.broker.topic.TopicResources;
import io.tarry.broker.topic.Topics;
import io.tarry.broker.txn.Transactions;
import io.tarry.scheduler.Scheduler;
import io.tarry.scheduler.TimerAdmin;
import io.tarry.store.Store;
import io.tarry.store.clean.Cleaner;
import io.tarry.store.env.Clock;
import io.tarry.store.env.Environment;
import io.tarry.store.env.Runner;
import io.tarry.store.key.KeyIndex;
import io.tarry.store.record.DecompressorPool;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.function.Function;

/** One data folder, served. Thread-safe; several can run in one JVM. */
public final class Broker implements AutoCloseable {
    private static final int READER_THREADS = 8;

    private final BrokerConfig config;
    private final Environment env;
    private final Clock delayClock;
    private final Store store;
    private final Cluster cluster;
    private final DecompressorPool decompressors;
    private final Runner.Pool readers;
    private final TopicSettings topicSettings;
    private final Topics topics;
    private final TopicAdmin topicAdmin;
    private final BrokerSettings settings;
    private final Scheduler scheduler;
    private final ProducerIds producerIds;
    private final Transactions transactions;
    private final Appends appends;
    private final Fetches fetches;
    private final OffsetLookup offsets;
    private final KeyIndex keyIndex;
    private final Cleaner cleaner;
    private final Access access;

    /**
     * Locks the data folder. Other modules may then add their state to the {@link #store}, before {@link #start}.
     *
     * @throws StoreOpenException if the folder is in use or unreadable
     */
    public Broker(Path folder, BrokerConfig config, Environment env) {
        this(folder, config, env, env.clock());
    }

    /** The same, where records arrive and fall due by a clock of their own, so that a test can move that alone. */
    public Broker(Path folder, BrokerConfig config, Environment env, Clock delayClock) {
        this(folder, config, env, delayClock, store -> new Alone(store, config.nodeId()));
    }

    /** The same, among the nodes that {@code clusterOf} gives for a store that has not started. */
    public Broker(
            Path folder, BrokerConfig config, Environment env, Clock delayClock, Function<Store, Cluster> clusterOf) {
        this.config = config;
        this.env = env;
        this.delayClock = delayClock;
        decompressors = new DecompressorPool(env.heap());
        topicSettings = new TopicSettings(config, env.clock());
        store = new Store(config.storeConfig(folder), env);
        cluster = clusterOf.apply(store);
        readers = env.runner().pool("reader", READER_THREADS);
        topics = new Topics(topicSettings, config.producerExpiryMs());
        topics.countIn(store.stateBudget());
        topicAdmin = new TopicAdmin(store, cluster, topics, topicSettings, config);
        scheduler = new Scheduler(store, env.withClock(delayClock), topics, readers);
        settings = new BrokerSettings(store, cluster, config, topicSettings, this::applySettings);
        producerIds = new ProducerIds(store);
        keyIndex = new KeyIndex(store, env, decompressors, topics::indexesKeys);
        transactions = new Transactions(
                store, topics, topicSettings, producerIds, scheduler, readers, env.clock(), config.transactions());
        appends = new Appends(
                store,
                scheduler,
                transactions.admission(),
                keyIndex,
                new AppendLimits(topics, scheduler, store.stateBudget(), config),
                decompressors,
                env.heap(),
                config.delayRules(),
                delayClock);
        offsets = new OffsetLookup(store, decompressors);
        fetches = new Fetches(store, topics, offsets, readers, env, config);
        var compactor = new Compactor(
                store,
                topics,
                decompressors,
                env,
                Math.min(config.compactionMapBytes(), env.heap().compactionBytes()));
        cleaner = new Cleaner(
                store,
                new TopicCleaning(store, topics, scheduler, transactions, compactor, keyIndex, env.clock()),
                env.clock(),
                config.cleaningIntervalMs(),
                config.cleaningBytesPerSecond());
        store.addStateMachine(settings);
        store.addStateMachine(topics);
        store.addStateMachine(producerIds);
        access = new Access(store, config.access(), env);
    }

    /**
     * Recovers, and begins to append and release.
     *
     * @throws StoreOpenException if the data is damaged
     */
    public void start() {
        cluster.start();
        scheduler.setPaused(settings.isReleasePaused());
        scheduler.start();
        transactions.start();
        keyIndex.start();
        store.run("cleaner", cleaner);
    }

    private void applySettings() {
        topics.refreshPolicies();
        scheduler.setPaused(settings.isReleasePaused());
    }

    public BrokerConfig config() {
        return config;
    }

    public Environment env() {
        return env;
    }

    /** The clock by which records fall due. */
    public Clock delayClock() {
        return delayClock;
    }

    public Store store() {
        return store;
    }

    public Cluster cluster() {
        return cluster;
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

    /** The kinds of resource that have settings here: the broker itself, and topics. */
    public List<Configurable> configurables() {
        return List.of(settings, new TopicResources(topics, topicAdmin, topicSettings));
    }

    public Access access() {
        return access;
    }

    public ProducerIds producerIds() {
        return producerIds;
    }

    public Transactions transactions() {
        return transactions;
    }

    public Appends appends() {
        return appends;
    }

    public TimerAdmin timers() {
        return scheduler.admin();
    }

    public KeySearch keySearch() {
        return new KeySearch(store, topics, keyIndex, decompressors, readers);
    }

    public KeyIndex keyIndex() {
        return keyIndex;
    }

    public RecordBrowser browser() {
        return new RecordBrowser(store, decompressors);
    }

    public Fetches fetches() {
        return fetches;
    }

    public OffsetLookup offsets() {
        return offsets;
    }

    /** Nothing may call the broker during or after this, because it unmaps the files. */
    @Override
    public void close() {
        store.stopAgents();
        readers.stop();
        cleaner.close();
        store.close();
        scheduler.close();
        keyIndex.close();
        decompressors.close();
    }
}
