package io.tarry.store;

import static java.util.Objects.requireNonNull;

import io.tarry.store.clean.CleanableStore;
import io.tarry.store.clean.SegmentSamples;
import io.tarry.store.command.FeatureLevel;
import io.tarry.store.command.WriteCommand;
import io.tarry.store.dispatch.CheckpointCapture;
import io.tarry.store.dispatch.EntryDispatcher;
import io.tarry.store.dispatch.LeaderListener;
import io.tarry.store.dispatch.LogIndex;
import io.tarry.store.dispatch.StateMachine;
import io.tarry.store.env.Agent;
import io.tarry.store.env.AgentRunner;
import io.tarry.store.env.Environment;
import io.tarry.store.env.IoTask;
import io.tarry.store.file.DamagedFileException;
import io.tarry.store.folder.DataFolder;
import io.tarry.store.folder.DiskSpace;
import io.tarry.store.folder.StoreConfig;
import io.tarry.store.folder.StoreOpenException;
import io.tarry.store.folder.StoreStatus;
import io.tarry.store.folder.WritePriority;
import io.tarry.store.log.CommitLog;
import io.tarry.store.log.LogAppender;
import io.tarry.store.log.format.Frame;
import io.tarry.store.log.format.LogMark;
import io.tarry.store.memory.StateBudget;
import io.tarry.store.monitor.StoreMetrics;
import io.tarry.store.queue.ConsumeQueues;
import io.tarry.store.recovery.Checkpointer;
import io.tarry.store.recovery.LogRecovery;
import io.tarry.store.recovery.UncleanStopFile;
import io.tarry.store.replica.LogCopy;
import io.tarry.store.replica.Replica;
import io.tarry.store.sorted.IndexStorage;
import io.tarry.store.write.CommandLock;
import io.tarry.store.write.DiskWatchdog;
import io.tarry.store.write.FrameCommitter;
import io.tarry.store.write.LogFlusher;
import io.tarry.store.write.LogWriter;
import io.tarry.store.write.Quorum;
import io.tarry.store.write.ReplicationState;
import io.tarry.store.write.SegmentAllocator;
import io.tarry.store.write.WriterLeadership;
import java.io.IOException;
import java.io.SyncFailedException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.IntSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * An open data folder: the CommitLog, its indexes, and the threads that write and flush them.
 *
 * <p>Create the store, add the indexes, state machines and listeners, and then {@link #start} it. Only the classes that
 * assemble a module use this class directly. All other code gets one of the narrower interfaces that it implements.
 */
public final class Store implements IndexStorage, CleanableStore, StoreStatus, AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Store.class);

    private final StoreConfig config;
    private final Environment env;
    private final DataFolder folder;
    private final CommitLog log;
    private final ConsumeQueues queues;
    private final SegmentSamples segmentSamples;
    private final DiskSpace space;
    private final List<LogIndex> indexes = new ArrayList<>();
    private final List<StateMachine> machines = new ArrayList<>();
    private final List<LeaderListener> listeners = new ArrayList<>();
    private final Deque<AgentRunner.Running> agents = new ArrayDeque<>();
    private final CompletableFuture<Throwable> failure = new CompletableFuture<>();
    private final DiskWatchdog watchdog;
    private final FeatureLevel featureLevel = new FeatureLevel();
    private final StoreMetrics metrics;
    private final StateBudget stateBudget;

    private final CompletableFuture<Store> leading = new CompletableFuture<>();
    private volatile @Nullable WritePath writePath;
    private boolean closed;

    /** The components that append, flush and commit. They are created by recovery, when the store starts. */
    private record WritePath(
            WriterLeadership leadership,
            LogWriter writer,
            LogFlusher flusher,
            FrameCommitter committer,
            EntryDispatcher dispatcher,
            Checkpointer checkpointer,
            SegmentAllocator allocator,
            UncleanStopFile marker) {}

    /**
     * Locks the data folder, and creates it if it does not exist.
     *
     * @throws StoreOpenException if the folder is in use, is unreadable or has another format version
     */
    public Store(StoreConfig config, Environment env, StoreMetrics metrics, StateBudget nodeBudget) {
        this.config = config;
        this.metrics = metrics;
        this.env = env;
        try {
            folder = DataFolder.open(env.disk(), config);
        } catch (IOException e) {
            throw StoreOpenException.of(config.folder(), e);
        }
        log = new CommitLog(env.disk(), folder.commitLog(), folder.segmentBytes(), config.appendMode());
        queues = new ConsumeQueues(env.disk(), folder.consumeQueues(), folder.segmentBytes());
        segmentSamples = new SegmentSamples(log);
        watchdog = new DiskWatchdog(folder.root(), env.clock());
        stateBudget = nodeBudget.newScope();
        space = new DiskSpace(env.disk(), folder, segmentSamples::logBytes);
        indexes.add(queues);
        indexes.add(segmentSamples);
        machines.add(featureLevel);
    }

    /** Opens a store with its own metrics and its own state budget. */
    public Store(StoreConfig config, Environment env) {
        this(
                config,
                env,
                new StoreMetrics(env.clock()),
                new StateBudget(env.heap().stateBytes()));
    }

    public void addIndex(LogIndex index) {
        indexes.add(index);
    }

    public void addStateMachine(StateMachine machine) {
        machines.add(machine);
    }

    public void addLeaderListener(LeaderListener listener) {
        listeners.add(listener);
    }

    /**
     * Recovers the log of a standalone node, begins a new term as its leader, and starts the store's threads.
     *
     * @throws StoreOpenException if flushed data is damaged
     */
    public void start() {
        startFromTerm(0);
    }

    /** Like {@link #start}, but skips ahead to this term if the next one would be lower. */
    public void startFromTerm(long minTerm) {
        if (folder.isClustered()) {
            throw new StoreOpenException(
                    folder.root()
                            + " belongs to a cluster. Start it with controller.quorum.voters. To be left with one node, remove the others with 'tarry cluster remove'.");
        }
        try {
            WritePath first = recover(null);
            first.writer().openTerm(minTerm);
            first.leadership().begin();
            runAgents(first);
        } catch (IOException e) {
            throw failedToOpen(e);
        }
    }

    /**
     * Recovers the log of a cluster member, and starts the store's threads. The store is a follower until
     * {@link Replica#lead} is called.
     *
     * @throws StoreOpenException if flushed data is damaged
     */
    public Replica startAsReplica(Quorum quorum) {
        try {
            var replication = new ReplicationState(quorum);
            WritePath first = recover(replication);
            var replica = new Replica(
                    log,
                    this,
                    replication,
                    first.leadership(),
                    first.committer(),
                    first.flusher(),
                    first.allocator(),
                    first.writer(),
                    watchdog.replication);
            runAgents(first);
            return replica;
        } catch (IOException e) {
            throw failedToOpen(e);
        }
    }

    private WritePath recover(@Nullable ReplicationState replication) throws IOException {
        space.refresh(); // On a full disk this deletes the reserve file, which makes room for recovery.
        LogRecovery.Result recovered = new LogRecovery(env.disk(), folder, log).run(indexes, machines);
        LogAppender appender = log.appendAfter(recovered.end(), recovered.durableEnd(), env.clock());
        var marker = new UncleanStopFile(env.disk(), folder.uncleanStopFile(), recovered.durableEnd());
        var dispatcher = new EntryDispatcher(indexes, machines, listeners);
        var flusher = new LogFlusher(
                log,
                marker,
                env.clock(),
                config.flushIntervalMs(),
                metrics.flushNs(),
                watchdog.flush,
                replication == null ? this::wakeWriter : () -> {});
        var allocator = new SegmentAllocator(space, log, queues, watchdog.allocation, this::wakeWriter);
        var checkpointer = new Checkpointer(env.disk(), folder, log, space, this::wakeWriter, allocator::wake);
        var lock = new CommandLock(watchdog.append);
        var committer = new FrameCommitter(
                log,
                appender,
                recovered,
                dispatcher,
                checkpointer,
                lock,
                metrics.internalErrors(),
                config.checkpointBytes(),
                replication == null ? null : replication::commitIndex,
                env.clock().monotonicNs());
        if (replication != null) {
            replication.setEnd(recovered.end());
        }
        var leadership =
                new WriterLeadership(replication, appender, committer, dispatcher, () -> leading.complete(this));
        var writer = new LogWriter(
                log,
                appender,
                committer,
                flusher,
                allocator,
                leadership,
                lock,
                metrics.internalErrors(),
                env.clock(),
                metrics.appendNs());
        watchdog.onAppendTimeout(writer::timeOutCommands);
        var first = new WritePath(leadership, writer, flusher, committer, dispatcher, checkpointer, allocator, marker);
        writePath = first;
        space.refresh();
        return first;
    }

    private void runAgents(WritePath first) {
        run("disk-watchdog", watchdog);
        run("allocator", first.allocator());
        run("flusher", first.flusher());
        run("checkpointer", first.checkpointer());
        run("writer", first.writer());
    }

    private StoreOpenException failedToOpen(IOException cause) {
        failure.complete(cause);
        return StoreOpenException.of(folder.root(), cause);
    }

    @Override
    public boolean isLeading() {
        WritePath current = writePath;
        return current != null && current.leadership().isLeading();
    }

    @Override
    public boolean hasResigned() {
        return writePath().leadership().hasResigned();
    }

    @Override
    public void whenLeading(Runnable action) {
        var unused = leading.thenRun(action);
    }

    @Override
    public long retainedFrom() {
        return space.admits(WritePriority.PRODUCE) ? writePath().leadership().retainedFrom() : Long.MAX_VALUE;
    }

    /**
     * Asks the other nodes for their copies of some entries: see {@link Quorum#copiesOf}. On a standalone node the list
     * is empty.
     */
    public CompletableFuture<List<Map<Long, ByteBuffer>>> copiesOf(List<Long> positions) {
        return writePath().leadership().copiesOf(positions);
    }

    /** Captures the committed log and a snapshot of the state at its end, for another node or a backup to copy. */
    public CompletableFuture<LogCopy> copyLog() {
        var logCopy = new AtomicReference<LogCopy>();
        return onWriter(() -> {
                    WritePath current = writePath();
                    if (!current.committer().isBetweenFrames()) {
                        throw new IOException(
                                "The writer is in the middle of a frame, because its disk is full or an index is behind.");
                    }
                    logCopy.set(new LogCopy(
                            env.disk(),
                            folder,
                            log,
                            current.dispatcher().snapshot(current.committer().committed())));
                })
                .thenApply(done -> requireNonNull(logCopy.get()));
    }

    /** Runs an agent until the store closes. If the agent throws, the store fails. */
    public void run(String name, Agent agent) {
        agents.push(env.runner().start(name, agent, this::fail));
    }

    /** Marks the store as failed, because something has happened that makes it unsafe to continue. */
    public void fail(Throwable cause) {
        failure.complete(cause);
    }

    /** Completes if the store fails, for instance by a failed fsync. Its owner must then close it. */
    public CompletionStage<Throwable> failure() {
        return failure;
    }

    @Override
    public void submitAll(List<? extends WriteCommand> commands) {
        LogWriter writer = writePath().writer();
        boolean allQuick = true;
        for (int i = 0; i < commands.size(); i++) {
            allQuick &= commands.get(i).isQuick();
            writer.enqueue(commands.get(i));
        }
        watchdog.commandQueued();
        if (allQuick) {
            writer.lendThread();
        } else {
            writer.wake();
        }
    }

    @Override
    public int maxEntryBytes() {
        return log.maxEntryBytes();
    }

    @Override
    public void wakeWriter() {
        WritePath current = writePath;
        if (current != null) {
            current.writer().wake();
        }
    }

    @Override
    public CompletableFuture<?> onWriter(IoTask task) {
        return writePath().writer().run(task);
    }

    @Override
    public CompletableFuture<?> checkpoint() {
        var durable = new CompletableFuture<LogMark>();
        return onWriter(() -> {
                    var unused = writePath().committer().requestCheckpoint().thenAccept(durable::complete);
                })
                .thenCompose(asked -> durable);
    }

    @Override
    public CompletableFuture<?> seal() {
        return onWriter(() -> writePath().writer().seal()).thenCompose(done -> commitEmptyFrame());
    }

    @Override
    public void refreshFreeSpace() {
        writePath().allocator().wake();
    }

    @Override
    public long committedEnd() {
        return writePath().committer().committed().position();
    }

    @Override
    public SegmentSamples segmentSamples() {
        return segmentSamples;
    }

    @Override
    public DiskSpace space() {
        return space;
    }

    @Override
    public CommitLog log() {
        return log;
    }

    @Override
    public ConsumeQueues queues() {
        return queues;
    }

    @Override
    public int diskStalledSeconds() {
        return watchdog.stalledSeconds();
    }

    /** See {@link DiskWatchdog#newStallCounter}. */
    public IntSupplier newStallCounter() {
        return watchdog.newStallCounter();
    }

    @Override
    public FeatureLevel featureLevel() {
        return featureLevel;
    }

    @Override
    public long logBytes() {
        return segmentSamples.logBytes();
    }

    @Override
    public StoreMetrics metrics() {
        return metrics;
    }

    /** The budget that limits how much heap the state machines use. */
    public StateBudget stateBudget() {
        return stateBudget;
    }

    @Override
    public Path folder() {
        return folder.root();
    }

    @Override
    public Path indexFolder(String name) {
        return folder.index(name);
    }

    @Override
    public String clusterId() {
        return folder.clusterId();
    }

    @Override
    public int leaderEpoch() {
        return Frame.leaderEpoch(writePath().committer().committed().term());
    }

    private WritePath writePath() {
        return requireNonNull(writePath, "The store has not started");
    }

    /**
     * Stops all agents, which is the first step of {@link #close}. Call it earlier if an agent must clean up its files
     * while the data folder is still locked.
     */
    public synchronized void stopAgents() {
        while (!agents.isEmpty()) {
            agents.pop().stop();
        }
    }

    /**
     * Stops all agents and unlocks the data folder. Unless the store has failed, it first writes a final checkpoint, so
     * that the next start has nothing to replay.
     */
    @Override
    public synchronized void close() {
        if (closed) {
            return;
        }
        closed = true;
        stopAgents();
        WritePath last = writePath;
        try (folder;
                log;
                queues;
                stateBudget) {
            if (last != null) {
                finish(last);
            }
        } catch (IOException e) {
            if (e instanceof SyncFailedException) {
                failure.complete(e);
            }
            LOG.error("Could not stop cleanly: {}. The next start will recover from the log.", e.getMessage());
        }
    }

    private void finish(WritePath last) throws IOException {
        try (UncleanStopFile marker = last.marker()) {
            last.writer().stop();
            if (failure.isDone()) {
                forgetCheckpointIfCacheIsDamaged(failure.join());
                return;
            }
            log.flush();
            space.refresh(); // On a full disk this deletes the reserve file, which makes room for the checkpoint.
            last.writer().commitRest();
            CheckpointCapture capture = last.committer().capture();
            last.dispatcher().catchUp();
            last.checkpointer().write(capture);
            env.disk().delete(folder.uncleanStopFile());
        } finally {
            last.committer().timeOutCommands();
        }
    }

    /**
     * Deletes the checkpoint if the store failed on a damaged index or queue file. The next start then rebuilds those
     * files from the log. Otherwise every later start would fail on the same damage.
     */
    private void forgetCheckpointIfCacheIsDamaged(Throwable cause) throws IOException {
        if (cause instanceof DamagedFileException damage && folder.isCache(damage.file())) {
            env.disk().delete(folder.checkpoint());
            LOG.warn("{} is only a cache. The next start rebuilds it from the log.", damage.file());
        }
    }
}
