package io.tarry.relay.out;

import io.tarry.broker.Broker;
import io.tarry.broker.config.RelayRoute;
import io.tarry.broker.topic.Topic;
import io.tarry.relay.config.RelayConfig;
import io.tarry.relay.kafka.KafkaCluster;
import io.tarry.relay.status.FlowHealth;
import io.tarry.relay.status.RelayCounters;
import io.tarry.relay.status.RelayStatus;
import io.tarry.store.env.Clock;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.apache.kafka.common.utils.internals.ThreadUtils;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Has a {@link TargetForwarder} for each target, and runs their steps on a few threads. Thread-safe. */
public final class Forwarders {

    private static final Logger LOG = LoggerFactory.getLogger(Forwarders.class);

    /** A target that keeps up begins a transaction at most this often. Each costs a flush here, and several writes on Kafka. */
    private static final long MIN_INTERVAL_NS = TimeUnit.MILLISECONDS.toNanos(20);

    private static final long PRODUCER_IDLE_NS = TimeUnit.MINUTES.toNanos(1);

    /** How long a stop waits for the transactions in progress, whose outcome it can then store. */
    private static final long STOP_WAIT_MS = 1000;

    private final Broker broker;
    private final RelayConfig config;
    private final KafkaCluster kafka;
    private final RelayCounters counters;
    private final Clock clock;
    private final SourceClaims claims;
    private final int maxProducers;
    private final ScheduledThreadPoolExecutor threads;

    private final Map<String, Task> byTarget = new ConcurrentHashMap<>();
    private final AtomicInteger keptProducers = new AtomicInteger();
    private final AtomicBoolean topicsHaveChanged = new AtomicBoolean();
    private volatile Map<Integer, Task> bySource = Map.of();

    /** The node must be the leader. Call {@link #start} next. */
    public Forwarders(Broker broker, RelayConfig config, KafkaCluster kafka, RelayCounters counters) {
        this.broker = broker;
        this.config = config;
        this.kafka = kafka;
        this.counters = counters;
        clock = broker.env().clock();
        claims = new SourceClaims(broker.relayPositions().openTransfers());
        maxProducers = broker.env().heap().relayProducers();
        threads = new ScheduledThreadPoolExecutor(
                maxProducers,
                ThreadUtils.createThreadFactory("relay-out-%d", /* daemon= */ true),
                new ThreadPoolExecutor.DiscardPolicy());
        threads.setExecuteExistingDelayedTasksAfterShutdownPolicy(false);
    }

    public void start() {
        topicsChanged();
        // This finds idle producers, claims that have been released, and targets that are no longer used.
        var unused = threads.scheduleWithFixedDelay(this::tick, 1, 1, TimeUnit.SECONDS);
    }

    private void tick() {
        byTarget.values().forEach(Task::wake);
    }

    /** Notes that a topic has new records. It does not block. */
    public void recordsAppended(int topic) {
        Task task = bySource.get(topic);
        if (task != null) {
            task.wake();
        }
    }

    /** Notes that a topic has been created, changed or deleted. It does not block. */
    public void topicsChanged() {
        if (!topicsHaveChanged.getAndSet(true)) {
            threads.execute(this::assignSources);
        }
    }

    private synchronized void assignSources() {
        topicsHaveChanged.set(false);
        var sources = new HashMap<String, List<Topic>>();
        for (Topic topic : broker.topics().all()) {
            RelayRoute route = topic.policy().relay();
            if (route != null
                    && topic.definition().shards().contains(broker.sharding().number())) {
                sources.computeIfAbsent(route.target(), first -> new ArrayList<>())
                        .add(topic);
            }
        }
        Stream.concat(sources.keySet().stream(), broker.relayPositions().openTransfers().keySet().stream())
                .forEach(target -> byTarget.computeIfAbsent(target, Task::new));
        var tasks = new HashMap<Integer, Task>();
        byTarget.forEach((target, task) -> {
            List<Topic> topics = sources.getOrDefault(target, List.of());
            task.forwarder.backlog().setSources(topics);
            topics.forEach(topic -> tasks.put(topic.number(), task));
        });
        bySource = tasks;
        tick();
    }

    /** Returns whether the task has been removed, because no topic is relayed to its target and no outcome is in doubt. */
    private synchronized boolean removeIfUnused(Task task) {
        return task.forwarder.backlog().sources().isEmpty()
                && !broker.relayPositions().stateOf(task.target).open().exists()
                && byTarget.remove(task.target, task);
    }

    /** Returns the targets in the order of their names. */
    public List<RelayStatus.Flow> status() {
        return byTarget.values().stream()
                .map(Task::status)
                .sorted(Comparator.comparing(RelayStatus.Flow::topic))
                .toList();
    }

    /** Stops forwarding. If the node still leads, it gives the log a moment to learn how the last transactions ended. */
    public void stop() throws InterruptedException {
        if (broker.leadership().isLeading()) {
            byTarget.values().forEach(task -> threads.execute(task::finish));
        }
        threads.shutdown();
        if (!threads.awaitTermination(broker.leadership().isLeading() ? STOP_WAIT_MS : 0, TimeUnit.MILLISECONDS)) {
            threads.shutdownNow();
        }
        byTarget.values().forEach(Task::closeProducer);
    }

    /** Schedules the steps of one forwarder. Its lock is held during a step. */
    private final class Task {
        final String target;
        final TargetForwarder forwarder;
        final FlowHealth health;
        final AtomicBoolean isScheduled = new AtomicBoolean();

        volatile boolean isWoken;
        volatile long notBeforeNs = clock.monotonicNs();
        volatile long caughtUpAtNs = notBeforeNs;

        long usedAtNs;
        boolean keepsProducer;

        Task(String target) {
            this.target = target;
            forwarder = new TargetForwarder(target, broker, config, kafka, counters, claims);
            health = new FlowHealth("forward to " + target, clock, counters);
        }

        void wake() {
            isWoken = true;
            if (!isScheduled.getAndSet(true)) {
                var unused = threads.schedule(this::run, notBeforeNs - clock.monotonicNs(), TimeUnit.NANOSECONDS);
            }
        }

        private synchronized void run() {
            isWoken = false;
            if (threads.isShutdown() || removeIfUnused(this)) {
                closeProducer();
                return;
            }
            long startNs = clock.monotonicNs();
            boolean hasMoreToDo = true;
            try {
                TargetForwarder.Progress progress = forwarder.step();
                health.succeeded();
                hasMoreToDo = progress != TargetForwarder.Progress.IDLE;
                usedAtNs = hasMoreToDo ? startNs : usedAtNs;
                caughtUpAtNs = progress == TargetForwarder.Progress.BEHIND ? caughtUpAtNs : startNs;
                notBeforeNs = progress == TargetForwarder.Progress.CAUGHT_UP ? startNs + MIN_INTERVAL_NS : startNs;
            } catch (InterruptedException stopping) {
                Thread.currentThread().interrupt();
            } catch (ExecutionException | RuntimeException | Error e) {
                notBeforeNs = clock.monotonicNs() + TimeUnit.MILLISECONDS.toNanos(backoffMsAfter(e));
            }
            limitProducers(startNs);
            isScheduled.set(false);
            if (hasMoreToDo || isWoken) {
                wake();
            }
        }

        /** A node that is stopping, or has lost the lead, expects its work to fail. */
        private long backoffMsAfter(Throwable failure) {
            return threads.isShutdown() || !broker.leadership().isLeading() ? STOP_WAIT_MS : health.failed(failure);
        }

        /** Only as many targets as there are threads keep a producer between steps. The others open one for each step. */
        private void limitProducers(long nowNs) {
            boolean isNeeded = forwarder.hasProducer() && nowNs - usedAtNs < PRODUCER_IDLE_NS;
            if (isNeeded && !keepsProducer) {
                keepsProducer = keptProducers.getAndUpdate(kept -> Math.min(kept + 1, maxProducers)) < maxProducers;
            }
            if (!isNeeded || !keepsProducer) {
                closeProducer();
            }
        }

        synchronized void closeProducer() {
            forwarder.closeProducer();
            if (keepsProducer) {
                keepsProducer = false;
                keptProducers.decrementAndGet();
            }
        }

        synchronized void finish() {
            try {
                var unused = forwarder.storeOutcome();
            } catch (InterruptedException stopping) {
                Thread.currentThread().interrupt();
            } catch (ExecutionException e) {
                LOG.info(
                        "The next leader will ask Kafka how the last transaction for {} ended: {}",
                        target,
                        String.valueOf(e.getCause()));
            }
        }

        RelayStatus.Flow status() {
            long lagOffsets = forwarder.backlog().lagOffsets();
            return health.toFlow(
                    target,
                    lagOffsets,
                    lagOffsets == 0 ? 0 : TimeUnit.NANOSECONDS.toMillis(clock.monotonicNs() - caughtUpAtNs));
        }
    }
}
