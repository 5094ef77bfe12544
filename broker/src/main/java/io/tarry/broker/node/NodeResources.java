package io.tarry.broker.node;

import io.tarry.broker.access.QuotaMeters;
import io.tarry.broker.config.BrokerConfig;
import io.tarry.broker.config.StartupPause;
import io.tarry.broker.fetch.FetchSessions;
import io.tarry.broker.produce.ProduceCounters;
import io.tarry.broker.produce.RewriteMemory;
import io.tarry.scheduler.pending.TimerCounters;
import io.tarry.store.env.Clock;
import io.tarry.store.env.Environment;
import io.tarry.store.memory.ByteBudget;
import io.tarry.store.memory.HeapLimits;
import io.tarry.store.memory.StateBudget;
import io.tarry.store.monitor.StoreMetrics;
import io.tarry.store.record.DecompressorPool;
import io.tarry.store.repair.ScrubProgress;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.ToLongFunction;

/**
 * The state that belongs to the process and not to one log: settings, memory budgets, fetch sessions and counters. A
 * node that loses leadership closes and reopens its log, and this state survives that. Thread-safe.
 */
public final class NodeResources implements AutoCloseable {
    private final BrokerConfig config;
    private final Environment env;
    private final Clock delayClock;
    private final StartupPause startupPause;
    private final StateBudget stateBudget;
    private final RewriteMemory rewriteMemory;
    private final ByteBudget fetchResponseMemory;
    private final DecompressorPool decompressors;
    private final FetchSessions fetchSessions;
    private final QuotaMeters quotaMeters;
    private final StoreMetrics storeMetrics;
    private final ProduceCounters produceCounters;
    private final Map<Integer, TimerCounters> timerCountersByShard = new ConcurrentHashMap<>();
    private final Map<Integer, ScrubProgress> scrubProgressByShard = new ConcurrentHashMap<>();

    public NodeResources(BrokerConfig config, Environment env) {
        this(config, env, env.clock());
    }

    /**
     * Timers use {@code delayClock} for their scheduling and due times, so that a test can advance that clock without
     * triggering time-outs.
     */
    public NodeResources(BrokerConfig config, Environment env, Clock delayClock) {
        this.config = config;
        this.env = env;
        this.delayClock = delayClock;
        startupPause = new StartupPause(config, env.clock());
        HeapLimits heap = env.heap();
        stateBudget = new StateBudget(heap.stateBytes());
        rewriteMemory = new RewriteMemory(heap.rewriteBytes());
        fetchResponseMemory = new ByteBudget(heap.fetchResponseBytes());
        decompressors = new DecompressorPool(heap);
        fetchSessions = new FetchSessions(config.maxFetchSessions(), heap.fetchSessionBytes(), env.clock());
        quotaMeters = new QuotaMeters(env);
        storeMetrics = new StoreMetrics(env.clock());
        produceCounters = new ProduceCounters(env.clock());
    }

    public BrokerConfig config() {
        return config;
    }

    public Environment env() {
        return env;
    }

    public Clock delayClock() {
        return delayClock;
    }

    public StartupPause startupPause() {
        return startupPause;
    }

    public StateBudget stateBudget() {
        return stateBudget;
    }

    public RewriteMemory rewriteMemory() {
        return rewriteMemory;
    }

    public ByteBudget fetchResponseMemory() {
        return fetchResponseMemory;
    }

    public DecompressorPool decompressors() {
        return decompressors;
    }

    public FetchSessions fetchSessions() {
        return fetchSessions;
    }

    public QuotaMeters quotaMeters() {
        return quotaMeters;
    }

    public StoreMetrics storeMetrics() {
        return storeMetrics;
    }

    public ProduceCounters produceCounters() {
        return produceCounters;
    }

    public TimerCounters timerCounters(int shard) {
        return timerCountersByShard.computeIfAbsent(shard, first -> new TimerCounters());
    }

    /** Adds up one counter of all the shards that this node has ever held. */
    public long timerTotal(ToLongFunction<TimerCounters> counter) {
        return timerCountersByShard.values().stream().mapToLong(counter).sum();
    }

    public ScrubProgress scrubProgress(int shard) {
        return scrubProgressByShard.computeIfAbsent(shard, first -> new ScrubProgress());
    }

    /** Adds up one figure of the scrubs of all shards. */
    public long scrubTotal(ToLongFunction<ScrubProgress> figure) {
        return scrubProgressByShard.values().stream().mapToLong(figure).sum();
    }

    /** Call this only after every log has closed. */
    @Override
    public void close() {
        decompressors.close();
    }
}
