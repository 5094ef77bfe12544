package io.tarry.scheduler.testing;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.scheduler.Scheduler;
import io.tarry.scheduler.accept.BatchSplitter;
import io.tarry.scheduler.accept.ScheduleTopic;
import io.tarry.scheduler.accept.TimerBatch;
import io.tarry.scheduler.admin.TimerAdmin;
import io.tarry.scheduler.admin.TimerStats;
import io.tarry.scheduler.entry.TimerEntry;
import io.tarry.scheduler.header.DelayContext;
import io.tarry.scheduler.header.DelayRules;
import io.tarry.scheduler.pending.TimerCounters;
import io.tarry.scheduler.release.TargetPartition;
import io.tarry.store.Store;
import io.tarry.store.clean.CleanerJob;
import io.tarry.store.clean.CleaningPolicy;
import io.tarry.store.clean.LogCleaner;
import io.tarry.store.clean.RewriteJobs;
import io.tarry.store.command.FeatureLevel;
import io.tarry.store.command.WriteCommand;
import io.tarry.store.command.WriteRefusal;
import io.tarry.store.env.AgentRunner;
import io.tarry.store.log.format.Entry;
import io.tarry.store.log.format.EntryKind;
import io.tarry.store.log.format.Frame;
import io.tarry.store.log.format.FrameBuilder;
import io.tarry.store.log.format.LogMark;
import io.tarry.store.record.Batch;
import io.tarry.store.record.RecordCursor;
import io.tarry.store.replica.Replica;
import io.tarry.store.replica.ReplicaFolder;
import io.tarry.store.testing.Crash;
import io.tarry.store.testing.ManualClock;
import io.tarry.store.testing.Message;
import io.tarry.store.testing.Received;
import io.tarry.store.testing.SimulatedDisk;
import io.tarry.store.testing.SimulatedMachine;
import io.tarry.store.testing.SteppedRunner;
import io.tarry.store.testing.TestBatch;
import io.tarry.store.write.Quorum;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.compress.Compression;
import org.apache.kafka.common.errors.KafkaStorageException;
import org.apache.kafka.common.record.TimestampType;
import org.apache.kafka.common.record.internal.CompressionType;

/**
 * A store and a scheduler on a {@link SimulatedMachine}, without a broker. Every topic exists and keeps its records for
 * ever. Methods that return a future only submit their work. The others run the agents until they rest, with the clock
 * standing still. Where no partition is named, it is partition 0.
 */
public final class TestScheduler implements AutoCloseable {
    public static final int SEGMENT_BYTES = 128 * 1024;

    private static final long CLEANING_INTERVAL_MS = 10_000;
    private static final double CLEANING_BYTES_PER_SECOND = 512 << 20;

    private final SimulatedMachine machine = new SimulatedMachine(1);
    private final Map<String, Integer> topicNumbers = new HashMap<>();
    private final int segmentBytes;
    private boolean running;
    private Store store;
    private Replica replica;
    private AgentRunner.Pool readers;
    private InMemoryTopics topics;
    private Scheduler scheduler;
    private LogCleaner cleaner;

    /** Makes a scheduler that has not started yet. */
    public TestScheduler(int segmentBytes) {
        this.segmentBytes = segmentBytes;
    }

    public static TestScheduler started() {
        return new TestScheduler(SEGMENT_BYTES).start();
    }

    public SimulatedMachine machine() {
        return machine;
    }

    public SimulatedDisk disk() {
        return machine.disk();
    }

    public SteppedRunner runner() {
        return machine.runner();
    }

    public ManualClock clock() {
        return machine.clock();
    }

    public long nowMs() {
        return clock().wallMs();
    }

    /** See {@link SimulatedMachine#advance}. */
    public void advance(Duration time) {
        machine.advance(time);
        checkHealthy();
    }

    /** See {@link SimulatedMachine#runFor}. */
    public void runFor(Duration time) {
        machine.runFor(time);
        checkHealthy();
    }

    public void settle() {
        advance(Duration.ZERO);
    }

    public <T> T await(CompletableFuture<T> future) {
        settle();
        return machine.await(future);
    }

    /** Recovers the store. No agent has run yet when this returns. */
    public TestScheduler start() {
        return start(() -> store.start());
    }

    /**
     * Recovers the store as a follower in a cluster, which dispatches nothing after its last checkpoint until it is {@linkplain #elect elected}. From
     * then on, its frames commit at once.
     */
    public TestScheduler startAsFollower() throws IOException {
        disk().replace(ReplicaFolder.voteFile(SimulatedMachine.DATA), ByteBuffer.allocate(0));
        return start(() -> replica = store.startAsReplica(new Quorum() {
            @Override
            public void propose(LogMark frame) {
                replica.commitThrough(frame.frameIndex());
            }

            @Override
            public long retainedFrom() {
                return Long.MAX_VALUE;
            }

            @Override
            public CompletableFuture<List<Map<Long, ByteBuffer>>> copiesOf(List<Long> positions) {
                return completedFuture(List.of());
            }
        }));
    }

    /** Makes the follower the leader. Only the writer runs meanwhile, so this can be called in the middle of another agent's turn. */
    public void elect() {
        long term = replica.end().term() + 1;
        try (Replica opener = replica) {
            opener.append(term, EntryKind.BROKER_SETTINGS, ByteBuffer.allocate(1));
            opener.lead(term, opener.end().frameIndex());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        runner().runAlone("writer");
        assertThat(store.isLeading()).isTrue();
    }

    private TestScheduler start(Runnable startStore) {
        topics = new InMemoryTopics();
        store = new Store(SimulatedMachine.storeConfig(SimulatedMachine.DATA, segmentBytes), machine.env());
        readers = runner().pool("reader", 1);
        scheduler = new Scheduler(store, machine.env(), topics, readers, new TimerCounters());
        cleaner = new LogCleaner(
                store, new TimerCleaning(scheduler), clock(), CLEANING_INTERVAL_MS, CLEANING_BYTES_PER_SECOND);
        store.addStateMachine(topics);
        startStore.run();
        scheduler.start();
        if (store.featureLevel().current() < FeatureLevel.WITH_ONE_SHARD) {
            var unused = store.featureLevel().raiseTo(FeatureLevel.WITH_ONE_SHARD, store);
        }
        store.run("cleaner", cleaner);
        running = true;
        return this;
    }

    /** Stops as on SIGTERM. */
    public void stop() {
        closeParts();
        runner().resumeAll();
        assertThat(disk().filesInUse()).as("files left open or mapped").isEmpty();
    }

    /** Stops as on {@code kill -9}. */
    public TestScheduler kill() {
        machine.kill(() -> {
            store.fail(new Crash());
            closeParts();
        });
        return this;
    }

    /** Stops, and keeps nothing that was not flushed. */
    public TestScheduler cutPowerLosingAllUnflushed() {
        kill().machine.cutPower(0);
        return this;
    }

    public void restart() {
        restartAfter(Duration.ZERO);
    }

    public void restartAfter(Duration outage) {
        stop();
        clock().advance(outage);
        start();
    }

    /** Returns why the store has failed, if it has. */
    public Optional<Throwable> failure() {
        return Optional.ofNullable(store.failure().toCompletableFuture().getNow(null));
    }

    /** Fails the test if the store has failed, or has leaked a file. */
    @Override
    public void close() {
        if (running) {
            checkHealthy();
            stop();
        }
    }

    private void closeParts() {
        running = false;
        store.stopAgents();
        readers.stop();
        cleaner.close();
        store.close();
        scheduler.close();
    }

    private void checkHealthy() {
        failure().or(() -> store.metrics().internalErrors().last()).ifPresent(cause -> {
            throw new AssertionError("The store has given up or met an internal error", cause);
        });
    }

    /** Writes one batch. Its records may be plain ones, delayed ones and cancels. */
    public void produce(String topic, Message... messages) {
        produce(topic, 0, messages);
    }

    public void produce(String topic, int partition, Message... messages) {
        await(submit(topic, partition, /* flushed= */ false, messages));
    }

    public CompletableFuture<?> send(String topic, Message... messages) {
        return submit(topic, 0, /* flushed= */ false, messages);
    }

    /** Sends a batch that commits only when it is on disk. */
    public CompletableFuture<?> sendFlushed(String topic, Message... messages) {
        return submit(topic, 0, /* flushed= */ true, messages);
    }

    private CompletableFuture<?> submit(String topic, int partition, boolean flushed, Message... messages) {
        ByteBuffer batch = TestBatch.batch(messages).encode();
        var splitter = new BatchSplitter(
                new DelayContext(DelayRules.defaults(), /* defaultDelayMs= */ 0, nowMs(), scheduler.allowsSchedules()),
                new TimerEntry.Address(topicNumber(topic), partition, CompressionType.NONE),
                batch.limit());
        for (var record = new RecordCursor(batch.duplicate().position(Batch.HEADER_BYTES)); record.next(); ) {
            splitter.add(record, Batch.baseTimestamp(batch, 0) + record.timestampDelta());
        }
        var write = new BatchWrite(
                scheduler, topicNumber(topic), topics.find(topicNumber(topic), partition), splitter, flushed);
        long idBytes = splitter.timers().idBytes();
        if (idBytes == 0) {
            store.submit(write);
            return write.outcome;
        }
        return scheduler
                .cancelBacklog()
                .admit(idBytes, () -> store.submit(write))
                .thenCompose(admitted -> write.outcome)
                .whenComplete((done, failure) -> scheduler.cancelBacklog().release(idBytes));
    }

    /** Returns the number under which the scheduler knows the topic. */
    public int topicNumber(String topic) {
        return topicNumbers.computeIfAbsent(topic, name -> ScheduleTopic.NUMBER + 1 + topicNumbers.size());
    }

    public List<String> values(String topic) {
        return records(topic).stream().map(Received::value).toList();
    }

    public List<Received> records(String topic) {
        return records(topic, 0);
    }

    public List<Received> records(String topic, int partition) {
        settle();
        return topics.find(topicNumber(topic), partition).records();
    }

    /** Returns how many records the topic has at this moment, without letting any agent move. */
    public long endOffset(String topic) {
        return topics.find(topicNumber(topic), 0).endOffset();
    }

    public TimerAdmin admin() {
        return scheduler.admin();
    }

    public TimerStats stats() {
        return await(admin().stats());
    }

    /** Pauses or resumes release. A restart resumes it, because it is the broker that stores this setting. */
    public void setPaused(boolean paused) {
        scheduler.setPaused(paused);
    }

    /** Appends the records of a batch that need not wait, and hands the rest to the scheduler in the same frame. */
    private static final class BatchWrite implements WriteCommand {
        private final CompletableFuture<Boolean> outcome = new CompletableFuture<>();
        private final Scheduler scheduler;
        private final int topic;
        private final TargetPartition destination;
        private final Optional<ByteBuffer> immediate;
        private final TimerBatch timers;
        private final boolean flushed;

        BatchWrite(
                Scheduler scheduler, int topic, TargetPartition destination, BatchSplitter splitter, boolean flushed) {
            this.scheduler = scheduler;
            this.topic = topic;
            this.destination = destination;
            this.immediate = Optional.of(splitter.immediate())
                    .filter(records -> records.count() > 0)
                    .map(records -> records.build(Compression.NONE, TimestampType.CREATE_TIME));
            this.timers = splitter.timers();
            this.flushed = flushed;
        }

        @Override
        public int maxBytes() {
            return timers.maxEntryBytes()
                    + immediate.map(batch -> Frame.entryBytes(batch.limit())).orElse(0);
        }

        @Override
        public void decide(FrameBuilder frame) {
            if (timers.count() > 0) {
                try {
                    scheduler.checkIndexesHaveRoom();
                } catch (KafkaStorageException refusal) {
                    outcome.completeExceptionally(refusal);
                    return;
                }
            }
            immediate.ifPresent(batch -> destination.append(frame, batch));
            scheduler.schedule(frame, topic, timers, /* states= */ null);
            if (flushed) {
                frame.requireFlush();
            }
        }

        @Override
        public void committed() {
            outcome.complete(true);
        }

        @Override
        public void refused(WriteRefusal refusal) {
            outcome.completeExceptionally(new IllegalStateException(refusal.message()));
        }
    }

    /** Keeps every batch, and lets the scheduler say which timers and cancels the log still needs. */
    private record TimerCleaning(Scheduler scheduler) implements CleaningPolicy {
        @Override
        public boolean isLive(Entry entry) {
            return switch (entry.kind()) {
                case TIMER, CANCEL -> scheduler.isLive(entry);
                default -> entry.kind() == EntryKind.BATCH;
            };
        }

        @Override
        public boolean isKeyed(Entry entry) {
            return false;
        }

        @Override
        public CleanerJob expire() {
            scheduler.sweep();
            return CleanerJob.of(() -> {});
        }

        @Override
        public CleanerJob nextJob(RewriteJobs rewriter) {
            return null;
        }
    }
}
