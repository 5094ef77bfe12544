package io.tarry.store;

import static java.util.Objects.requireNonNull;

import io.tarry.store.env.Agent;
import io.tarry.store.env.Environment;
import io.tarry.store.env.Runner;
import io.tarry.store.file.DamagedFileException;
import io.tarry.store.log.Census;
import io.tarry.store.log.CommitLog;
import io.tarry.store.log.Frame;
import io.tarry.store.log.LogAppender;
import io.tarry.store.log.LogMark;
import io.tarry.store.memory.StateBudget;
import io.tarry.store.queue.ConsumeQueues;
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
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A data folder at work. Open it, register the indexes and state machines, {@link #start} it, and submit commands from
 * any thread.
 */
public final class Store implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Store.class);

    private final StoreConfig config;
    private final Environment env;
    private final DataFolder folder;
    private final CommitLog log;
    private final ConsumeQueues queues;
    private final Census census;
    private final DiskSpace space;
    private final List<LogIndex> indexes = new ArrayList<>();
    private final List<StateMachine> machines = new ArrayList<>();
    private final Deque<Runner.Running> agents = new ArrayDeque<>();
    private final CompletableFuture<Throwable> failure = new CompletableFuture<>();
    private final DiskWatchdog watchdog;
    private final InternalErrors errors;
    private final StateBudget stateBudget;
    private final Timings appendTimings = new Timings();
    private final Timings flushTimings = new Timings();
    private final CompletableFuture<Store> leading = new CompletableFuture<>();
    private volatile @Nullable Term term;
    private boolean closed;

    /** What exists from {@link #start} on. */
    private record Term(
            Leadership leadership,
            Writer writer,
            Flusher flusher,
            Committer committer,
            Dispatcher dispatcher,
            Checkpointer checkpointer,
            Allocator allocator,
            AbortMarker marker) {}

    /**
     * Locks the folder, and creates it if need be.
     *
     * @throws StoreOpenException if it is in use, unreadable or of another format
     */
    public Store(StoreConfig config, Environment env) {
        this.config = config;
        this.env = env;
        try {
            folder = DataFolder.open(env.disk(), config);
        } catch (IOException e) {
            throw cannotOpen(config.folder(), e);
        }
        log = new CommitLog(env.disk(), folder.commitLog(), folder.segmentBytes(), config.appendMode());
        queues = new ConsumeQueues(env.disk(), folder.consumeQueues(), folder.segmentBytes());
        census = new Census(log);
        watchdog = new DiskWatchdog(folder.root(), env.clock());
        errors = new InternalErrors(env.clock());
        stateBudget = new StateBudget(env.heap().stateBytes());
        space = new DiskSpace(env.disk(), folder, census::logBytes);
        indexes.add(queues);
        indexes.add(census);
    }

    public void addIndex(LogIndex index) {
        indexes.add(index);
    }

    public void addStateMachine(StateMachine machine) {
        machines.add(machine);
    }

    /**
     * Recovers, and begins a new term.
     *
     * @throws StoreOpenException if flushed data is damaged
     */
    public void start() {
        if (folder.isClustered()) {
            throw new StoreOpenException(
                    folder.root()
                            + " belongs to a cluster. Start it with controller.quorum.voters. To be left with one node, remove the others with 'tarry cluster remove'.");
        }
        try {
            Term first = recover(null);
            first.writer().openTerm();
            first.leadership().begin();
            runAgents(first);
        } catch (IOException e) {
            throw failedToOpen(e);
        }
    }

    /**
     * Recovers as a member of a cluster, which follows until it is told to lead.
     *
     * @throws StoreOpenException if flushed data is damaged
     */
    public Replica startAsReplica(Quorum quorum) {
        try {
            var shared = new SharedLog(quorum);
            Term first = recover(shared);
            var replica = new Replica(
                    this, shared, first.leadership(), first.committer(), first.flusher(), first.allocator());
            runAgents(first);
            return replica;
        } catch (IOException e) {
            throw failedToOpen(e);
        }
    }

    private Term recover(@Nullable SharedLog shared) throws IOException {
        space.refresh(); // Gives up the reserve, if recovery needs it.
        Recovery.Result recovered = new Recovery(env.disk(), folder, log).run(indexes, machines);
        LogAppender appender = log.appendAfter(recovered.end(), recovered.durableEnd(), env.clock());
        var marker = new AbortMarker(env.disk(), folder.abortMarker(), recovered.durableEnd());
        var dispatcher = new Dispatcher(indexes, machines);
        var flusher = new Flusher(
                log,
                marker,
                env.clock(),
                config.flushIntervalMs(),
                flushTimings,
                watchdog.flush,
                shared == null ? this::wakeWriter : () -> {});
        var allocator = new Allocator(space, log, queues, this::wakeWriter);
        var checkpointer = new Checkpointer(env.disk(), folder, log, space, this::wakeWriter, allocator::wake);
        var lock = new CommandLock(watchdog.append);
        var committer = new Committer(
                log,
                appender,
                recovered,
                dispatcher,
                checkpointer,
                lock,
                errors,
                config.checkpointBytes(),
                shared == null ? null : shared::agreedIndex,
                env.clock().monotonicNs());
        if (shared != null) {
            shared.endsAt(recovered.end());
        }
        var leadership = new Leadership(shared, appender, committer, dispatcher, () -> leading.complete(this));
        var writer = new Writer(
                log, appender, committer, flusher, allocator, leadership, lock, errors, env.clock(), appendTimings);
        watchdog.onAppendTimeout(writer::timeOutCommands);
        var first = new Term(leadership, writer, flusher, committer, dispatcher, checkpointer, allocator, marker);
        term = first;
        space.refresh();
        return first;
    }

    private void runAgents(Term first) {
        run("disk-watchdog", watchdog);
        run("allocator", first.allocator());
        run("flusher", first.flusher());
        run("checkpointer", first.checkpointer());
        run("writer", first.writer());
    }

    private StoreOpenException failedToOpen(IOException cause) {
        failure.complete(cause);
        return cannotOpen(folder.root(), cause);
    }

    /** Whether commands are decided here. Any thread may call this. */
    public boolean isLeading() {
        Term current = term;
        return current != null && current.leadership().isLeading();
    }

    /** Whether it has led and no longer does, and so is about to be closed. */
    public boolean hasResigned() {
        return started().leadership().hasResigned();
    }

    /** Runs an action that does not block, once the store has begun to lead. It does that once at most. */
    public void whenLeading(Runnable action) {
        var unused = leading.thenRun(action);
    }

    /** The log stays as it was written from this position on, for the members of a cluster that have yet to get it. */
    public long keptFrom() {
        return space.admits(Priority.PRODUCE) ? started().leadership().keptFrom() : Long.MAX_VALUE;
    }

    /** See {@link Quorum#copiesOf}. A node on its own gets no answers. */
    public CompletableFuture<List<Map<Long, ByteBuffer>>> copiesOf(List<Long> positions) {
        return started().leadership().copiesOf(positions);
    }

    /** Fixes the committed log and its state, for another node to copy. */
    public CompletableFuture<LogImage> image() {
        var image = new AtomicReference<LogImage>();
        return onWriter(() -> {
                    Term current = started();
                    if (!current.committer().isBetweenFrames()) {
                        throw new IOException(
                                "The writer is in the middle of a frame, because its disk is full or an index is behind.");
                    }
                    image.set(new LogImage(
                            env.disk(),
                            folder,
                            log,
                            current.dispatcher().snapshot(current.committer().committed())));
                })
                .thenApply(done -> requireNonNull(image.get()));
    }

    /** Completes when a frame that is appended after this call has committed. */
    public CompletableFuture<?> commitEmptyFrame() {
        var frame = new EmptyFrame();
        submit(frame);
        return frame.outcome();
    }

    static StoreOpenException cannotOpen(Path root, IOException cause) {
        String message = cause instanceof DamagedFileException
                ? cause.getMessage() + ". Starting would lose data that was on disk. " + repairAdvice(root)
                : "Cannot use the data folder %s (%s). Check that it is a writable folder on a disk with room, or choose another with --data-dir."
                        .formatted(root, cause);
        return new StoreOpenException(message, cause);
    }

    /** What to tell an operator about damage. */
    public static String repairAdvice(Path folder) {
        return "Restore the data folder from a backup, or with the broker stopped run: tarry store repair --data-dir "
                + folder;
    }

    /** Runs an agent until the store closes. If it throws, the store has failed. */
    public void run(String name, Agent agent) {
        agents.push(env.runner().start(name, agent, this::fail));
    }

    /** Gives up: something happened that makes it unsafe to go on. */
    public void fail(Throwable cause) {
        failure.complete(cause);
    }

    /** Completes if the store fails, for instance by a failed fsync. Its owner must then close it. */
    public CompletionStage<Throwable> failure() {
        return failure;
    }

    /** Queues a command and wakes the writer. */
    public void submit(Command command) {
        enqueue(command);
        wakeWriter();
    }

    /** Queues a command for the next {@link #submitQueued}, so that a burst of commands costs one wake-up. */
    public void enqueue(Command command) {
        started().writer().enqueue(command);
        watchdog.commandQueued();
    }

    /** Has the queued commands appended. If they are few and {@linkplain Command#isQuick quick}, an event loop does that itself. */
    public void submitQueued() {
        Writer writer = started().writer();
        if (writer.hasWaiting()) {
            writer.lendThread();
        }
    }

    public void wakeWriter() {
        Term current = term;
        if (current != null) {
            current.writer().wake();
        }
    }

    /** Runs a chore on the writer thread, between two frames. If the store stops first, it never completes. */
    public CompletableFuture<?> onWriter(Chore chore) {
        return started().writer().run(chore);
    }

    /** Completes when the state and the indexes, as of some moment after this call, are durable. */
    public CompletableFuture<?> checkpoint() {
        var durable = new CompletableFuture<LogMark>();
        return onWriter(() -> {
                    var unused = started().committer().requestCheckpoint().thenAccept(durable::complete);
                })
                .thenCompose(asked -> durable);
    }

    /** Ends the current segment, and completes when a frame in the next has committed. */
    public CompletableFuture<?> seal() {
        var opening = new EmptyFrame();
        return onWriter(() -> {
                    started().writer().seal();
                    enqueue(opening);
                })
                .thenCompose(queued -> opening.outcome());
    }

    /** Has the free space measured again soon. */
    public void lookAtDisk() {
        started().allocator().wake();
    }

    /** The end of the last committed frame. */
    public long committedEnd() {
        return started().committer().committed().position();
    }

    public Census census() {
        return census;
    }

    public DiskSpace space() {
        return space;
    }

    public CommitLog log() {
        return log;
    }

    public ConsumeQueues queues() {
        return queues;
    }

    public Timings appendTimings() {
        return appendTimings;
    }

    public Timings flushTimings() {
        return flushTimings;
    }

    /** For how long an append or a flush has hung on the disk, or 0. */
    public int diskStalledSeconds() {
        return watchdog.stalledSeconds();
    }

    public InternalErrors internalErrors() {
        return errors;
    }

    /** Bounds the heap of the state machines. */
    public StateBudget stateBudget() {
        return stateBudget;
    }

    public Path folder() {
        return folder.root();
    }

    /** Where the index of this name keeps its files. */
    public Path indexFolder(String name) {
        return folder.index(name);
    }

    public String clusterId() {
        return folder.clusterId();
    }

    /** The epoch of every partition. It rises at each start or election, so that consumers notice a log that lost its tail. */
    public int leaderEpoch() {
        return Frame.leaderEpoch(started().committer().committed().term());
    }

    private Term started() {
        return requireNonNull(term, "The store has not started");
    }

    /** The first half of {@link #close}, for an agent that must tidy up while the folder is still locked. */
    public synchronized void stopAgents() {
        while (!agents.isEmpty()) {
            agents.pop().stop();
        }
    }

    /** Stops all agents. Unless the store has failed, leaves a folder that opens with nothing to replay. */
    @Override
    public synchronized void close() {
        if (closed) {
            return;
        }
        closed = true;
        stopAgents();
        Term last = term;
        try (folder;
                log;
                queues) {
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

    private void finish(Term last) throws IOException {
        try (AbortMarker marker = last.marker()) {
            last.writer().stop();
            if (failure.isDone()) {
                forgetCheckpointIfCacheIsDamaged(failure.join());
                return;
            }
            log.flush();
            space.refresh(); // Gives up the reserve, if the checkpoint needs it.
            last.writer().commitRest();
            Checkpointer.Capture capture = last.committer().capture();
            last.dispatcher().catchUp();
            last.checkpointer().write(capture);
            env.disk().delete(folder.abortMarker());
        } finally {
            last.committer().giveUpWaiting();
        }
    }

    /** Otherwise every later start would run into the same damage. Without a checkpoint, it rebuilds the caches. */
    private void forgetCheckpointIfCacheIsDamaged(Throwable cause) throws IOException {
        if (cause instanceof DamagedFileException damage && folder.isCache(damage.file())) {
            env.disk().delete(folder.checkpoint());
            LOG.warn("{} is only a cache. The next start rebuilds it from the log.", damage.file());
        }
    }
}
