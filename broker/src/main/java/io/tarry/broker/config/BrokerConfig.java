package io.tarry.broker.config;

import static java.util.Objects.requireNonNull;

import io.tarry.broker.access.AccessConfig;
import io.tarry.broker.cluster.ShardLayout;
import io.tarry.scheduler.header.DelayRules;
import io.tarry.store.folder.StoreConfig;
import io.tarry.store.log.AppendMode;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.OptionalInt;
import java.util.SortedMap;
import java.util.TreeMap;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigDef.Importance;
import org.apache.kafka.common.config.ConfigDef.Range;
import org.apache.kafka.common.config.ConfigException;

/** The settings that the broker starts with. Immutable. */
public final class BrokerConfig {
    public static final String MAX_PRODUCER_IDS = "max.producer.ids";
    public static final String MAX_PENDING = "delay.max.pending.per.topic";

    public static final String CLUSTER_SHARDS = "cluster.shards";
    private static final String NODE_ID = "node.id";
    private static final String NUM_PARTITIONS = "num.partitions";
    private static final String REPLICATION_FACTOR = "default.replication.factor";
    private static final String MAX_PARTITIONS = "max.partitions";
    private static final String AUTO_CREATE = "auto.create.topics.enable";
    private static final String DELETE_ENABLE = "delete.topic.enable";
    private static final String SEGMENT_BYTES = "log.segment.bytes";
    private static final String APPEND_MODE = "log.append.mode";
    private static final String FLUSH_INTERVAL = "log.flush.interval.ms";
    private static final String CHECKPOINT_BYTES = "log.checkpoint.interval.bytes";
    private static final String CHECK_INTERVAL = "log.retention.check.interval.ms";
    private static final String CLEANER_RATE = "log.cleaner.io.max.bytes.per.second";
    private static final String CLEANER_MAP = "log.cleaner.dedupe.buffer.size";
    private static final String PRODUCER_EXPIRY = "producer.id.expiration.ms";
    private static final String FETCH_MAX_BYTES = "fetch.max.bytes";
    private static final String FETCH_SESSIONS = "max.incremental.fetch.session.cache.slots";
    private static final String DELAY_LEVELS = "delay.levels";
    static final String RELEASE_PAUSED = "delay.release.paused";
    private static final String DELAY_MAX = "delay.max.ms";

    private static final int MIB = 1 << 20;

    private final Map<String, String> given;
    private final Map<String, Object> values;
    private final AccessConfig access;
    private final SortedMap<String, ConfigDef.ConfigKey> knownKeys = new TreeMap<>();

    /**
     * Reads the settings, and ignores those of other modules.
     *
     * @throws ConfigException if a value is wrong
     */
    public BrokerConfig(Map<String, String> given) {
        this(given, List.of());
    }

    /**
     * Reads the settings. {@code others} defines the settings of other modules, so that administrators can describe
     * those too.
     */
    public BrokerConfig(Map<String, String> given, List<ConfigDef> others) {
        ConfigDef own = definition();
        this.given = Map.copyOf(given);
        this.values = own.parse(given);
        this.access = new AccessConfig(values);
        others.forEach(other -> knownKeys.putAll(other.configKeys()));
        knownKeys.putAll(own.configKeys());
    }

    public static ConfigDef definition() {
        var definition = new ConfigDef()
                .define(
                        NODE_ID,
                        ConfigDef.Type.INT,
                        1,
                        Range.atLeast(0),
                        Importance.LOW,
                        "The id that clients know this broker by.")
                .define(
                        NUM_PARTITIONS,
                        ConfigDef.Type.INT,
                        1,
                        Range.atLeast(1),
                        Importance.MEDIUM,
                        "The partitions of a topic that is created without a count.")
                .define(
                        REPLICATION_FACTOR,
                        ConfigDef.Type.INT,
                        1,
                        Range.atLeast(1),
                        Importance.LOW,
                        "The copies of a topic that is created without a count. Any factor is capped at the number of nodes.")
                .define(
                        MAX_PARTITIONS,
                        ConfigDef.Type.INT,
                        500_000,
                        Range.atLeast(1),
                        Importance.LOW,
                        "The most partitions that all topics together may have.")
                .define(
                        AUTO_CREATE,
                        ConfigDef.Type.BOOLEAN,
                        true,
                        Importance.HIGH,
                        "Whether a client that asks for a missing topic creates it.")
                .define(
                        DELETE_ENABLE,
                        ConfigDef.Type.BOOLEAN,
                        true,
                        Importance.MEDIUM,
                        "Whether topics can be deleted.")
                .define(
                        SEGMENT_BYTES,
                        ConfigDef.Type.INT,
                        StoreConfig.DEFAULT_SEGMENT_BYTES,
                        BrokerConfig::checkSegmentBytes,
                        Importance.LOW,
                        "The size of each CommitLog file, in whole MiB. It is fixed when the data folder is created.")
                .define(
                        APPEND_MODE,
                        ConfigDef.Type.STRING,
                        StoreConfig.DEFAULT_APPEND_MODE.name().toLowerCase(Locale.ROOT),
                        ConfigDef.CaseInsensitiveValidString.in("mmap", "write"),
                        Importance.LOW,
                        "How frames reach the CommitLog: mmap copies them into the mapping, and write gathers each in a buffer and"
                                + " writes that before the answer. Both keep the same promises.")
                .define(
                        FLUSH_INTERVAL,
                        ConfigDef.Type.LONG,
                        StoreConfig.DEFAULT_FLUSH_INTERVAL_MS,
                        Range.between(0, 3_600_000),
                        Importance.MEDIUM,
                        "How long an acknowledged record may wait to be flushed to disk.")
                .define(
                        CHECKPOINT_BYTES,
                        ConfigDef.Type.LONG,
                        StoreConfig.DEFAULT_CHECKPOINT_BYTES,
                        Range.atLeast(4096),
                        Importance.LOW,
                        "How much log is written between checkpoints, and so how much a start after a crash replays.")
                .define(
                        CHECK_INTERVAL,
                        ConfigDef.Type.LONG,
                        10_000,
                        Range.between(1, 86_400_000),
                        Importance.LOW,
                        "How often the cleaner looks for records that have expired, and for space to free.")
                .define(
                        CLEANER_RATE,
                        ConfigDef.Type.DOUBLE,
                        512.0 * MIB,
                        Range.atLeast(1024),
                        Importance.LOW,
                        "How much the cleaner may read and write in a second, unless the disk is full.")
                .define(
                        CLEANER_MAP,
                        ConfigDef.Type.LONG,
                        128L * MIB,
                        Range.between(256, 2048L * MIB),
                        Importance.LOW,
                        "The heap that compaction may use, at 32 bytes a key. It never takes more than a sixteenth of the heap.")
                .define(
                        PRODUCER_EXPIRY,
                        ConfigDef.Type.INT,
                        86_400_000,
                        Range.atLeast(1),
                        Importance.LOW,
                        "How long a silent producer's retries are still recognised as duplicates.")
                .define(
                        MAX_PRODUCER_IDS,
                        ConfigDef.Type.INT,
                        1_000_000,
                        Range.atLeast(1),
                        Importance.LOW,
                        "The most idempotent producers that the broker remembers, each counted once for every partition that it writes to.")
                .define(
                        MAX_PENDING,
                        ConfigDef.Type.LONG,
                        1_000_000_000L,
                        Range.atLeast(1),
                        Importance.MEDIUM,
                        "With this many records pending, a topic holds no more. Batches that are already on their way can pass it.")
                .define(
                        FETCH_MAX_BYTES,
                        ConfigDef.Type.INT,
                        55 * MIB,
                        Range.between(1024, 1024 * MIB),
                        Importance.LOW,
                        "The most that one fetch returns, unless its first batch is larger.")
                .define(
                        FETCH_SESSIONS,
                        ConfigDef.Type.INT,
                        1000,
                        Range.atLeast(0),
                        Importance.LOW,
                        "The most fetch sessions that are kept.")
                .define(
                        DELAY_LEVELS,
                        ConfigDef.Type.STRING,
                        DelayRules.DEFAULT_LEVELS,
                        BrokerConfig::checkLevels,
                        Importance.MEDIUM,
                        "The delays that x-delay-level stands for, from level 1.")
                .define(
                        DELAY_MAX,
                        ConfigDef.Type.LONG,
                        DelayRules.DEFAULT_MAX_DELAY_MS,
                        Range.atLeast(0),
                        Importance.MEDIUM,
                        "How far off a record's due time may be.");
        defineChangeable(definition);
        TransactionsConfig.define(definition);
        AccessConfig.define(definition);
        return definition;
    }

    /** The settings that can also be changed while the broker runs. */
    static void defineChangeable(ConfigDef definition) {
        definition.define(
                RELEASE_PAUSED,
                ConfigDef.Type.BOOLEAN,
                false,
                Importance.MEDIUM,
                "Whether to hold back all releases, for an outage or a restored backup.");
        definition.define(
                CLUSTER_SHARDS,
                ConfigDef.Type.INT,
                1,
                Range.between(1, ShardLayout.MAX_SHARDS),
                Importance.HIGH,
                "How many logs a cluster has, each with its own leader and three replicas. It can be raised while the cluster runs, and never falls.");
        TopicDefaults.define(definition);
    }

    private static void checkSegmentBytes(String name, Object value) {
        if (!(value instanceof Integer bytes) || bytes < MIB || bytes % MIB != 0) {
            throw new ConfigException(name, value, "Give a multiple of " + MIB + ".");
        }
    }

    private static void checkLevels(String name, Object value) {
        try {
            DelayRules.parseLevels(String.valueOf(value));
        } catch (IllegalArgumentException e) {
            throw new ConfigException(name, value, e.getMessage());
        }
    }

    /** The settings that were given explicitly, including those of other modules. */
    public Map<String, String> given() {
        return given;
    }

    SortedMap<String, ConfigDef.ConfigKey> knownKeys() {
        return knownKeys;
    }

    public int nodeId() {
        return value(NODE_ID, Integer.class);
    }

    /** The number of shards that the node was started with. A value that was set on the running cluster overrides it. */
    public int shardsAtStart() {
        return value(CLUSTER_SHARDS, Integer.class);
    }

    public int defaultPartitions() {
        return value(NUM_PARTITIONS, Integer.class);
    }

    public int maxPartitions() {
        return value(MAX_PARTITIONS, Integer.class);
    }

    public boolean autoCreatesTopics() {
        return value(AUTO_CREATE, Boolean.class);
    }

    public boolean deletesTopics() {
        return value(DELETE_ENABLE, Boolean.class);
    }

    public int maxProducerIds() {
        return value(MAX_PRODUCER_IDS, Integer.class);
    }

    public long maxPendingPerTopic() {
        return value(MAX_PENDING, Long.class);
    }

    public long producerExpiryMs() {
        return value(PRODUCER_EXPIRY, Integer.class);
    }

    public long cleaningIntervalMs() {
        return value(CHECK_INTERVAL, Long.class);
    }

    public double cleaningBytesPerSecond() {
        return value(CLEANER_RATE, Double.class);
    }

    public long compactionMapBytes() {
        return value(CLEANER_MAP, Long.class);
    }

    public int fetchMaxBytes() {
        return value(FETCH_MAX_BYTES, Integer.class);
    }

    public int maxFetchSessions() {
        return value(FETCH_SESSIONS, Integer.class);
    }

    public AccessConfig access() {
        return access;
    }

    public TransactionsConfig transactions() {
        return TransactionsConfig.of(name -> value(name, Integer.class));
    }

    public DelayRules delayRules() {
        return new DelayRules(DelayRules.parseLevels(value(DELAY_LEVELS, String.class)), value(DELAY_MAX, Long.class));
    }

    public StoreConfig storeConfig(Path folder) {
        return new StoreConfig(
                folder,
                given.containsKey(SEGMENT_BYTES)
                        ? OptionalInt.of(value(SEGMENT_BYTES, Integer.class))
                        : OptionalInt.empty(),
                value(FLUSH_INTERVAL, Long.class),
                value(CHECKPOINT_BYTES, Long.class),
                AppendMode.valueOf(value(APPEND_MODE, String.class).toUpperCase(Locale.ROOT)));
    }

    private <T> T value(String name, Class<T> type) {
        return type.cast(requireNonNull(values.get(name)));
    }
}
