package io.tarry.broker.testing;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.broker.Broker;
import io.tarry.broker.access.Permissions;
import io.tarry.broker.config.BrokerConfig;
import io.tarry.broker.fetch.FetchQuery;
import io.tarry.broker.fetch.FetchResult;
import io.tarry.broker.fetch.ReadRouting;
import io.tarry.broker.node.NodeResources;
import io.tarry.broker.produce.AppendCommand;
import io.tarry.broker.produce.BatchAppender;
import io.tarry.broker.produce.ValidationBudget;
import io.tarry.broker.topic.Partition;
import io.tarry.broker.topic.TopicCreation;
import io.tarry.broker.txn.TransactionalId;
import io.tarry.store.Store;
import io.tarry.store.command.FeatureLevel;
import io.tarry.store.folder.StoreOpenException;
import io.tarry.store.testing.Crash;
import io.tarry.store.testing.ManualClock;
import io.tarry.store.testing.Message;
import io.tarry.store.testing.Received;
import io.tarry.store.testing.SimulatedDisk;
import io.tarry.store.testing.SimulatedMachine;
import io.tarry.store.testing.SteppedLoop;
import io.tarry.store.testing.SteppedRunner;
import io.tarry.store.testing.TestBatch;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.requests.FetchMetadata;

/**
 * A broker on a {@link SimulatedMachine}, with the operations of a client and an operator. Methods that return a future
 * only submit their work. The others run the agents until they are idle, without advancing the clock, and throw the
 * error that a client would get. Where no partition is named, it is partition 0.
 */
public final class TestBroker implements AutoCloseable {
    public static final int SEGMENT_BYTES = 128 * 1024;
    /** Topic settings under which a write is on disk before it is acknowledged. */
    public static final Map<String, String> FLUSHED = Map.of("flush.messages", "1");

    /** The acknowledgement that a producer receives. */
    public record Ack(long baseOffset, long logAppendTimeMs) {}

    private final SimulatedMachine machine;
    private final int segmentBytes;
    private final Map<String, String> settings = new HashMap<>();
    private NodeResources node;
    private Broker broker;
    private SteppedLoop loop;
    private Function<NodeResources, Broker> newBroker = process -> new Broker(SimulatedMachine.DATA, process);
    private int featureLevel = FeatureLevel.WITH_ONE_SHARD;
    private CompletableFuture<Throwable> failure = new CompletableFuture<>();

    /** A broker that has not started yet. */
    public TestBroker(long seed, int segmentBytes) {
        this.machine = new SimulatedMachine(seed);
        this.segmentBytes = segmentBytes;
    }

    public static TestBroker started() {
        return new TestBroker(1, SEGMENT_BYTES).start();
    }

    /** Sets a setting of the broker, from its next start on. */
    public TestBroker set(String name, Object value) {
        settings.put(name, value.toString());
        return this;
    }

    /** Replaces the way in which the broker is made, from its next start on. */
    public TestBroker madeBy(Function<NodeResources, Broker> factory) {
        newBroker = factory;
        return this;
    }

    // The machine.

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

    // The process.

    /** The running broker, for operations that have no helper method here. */
    public Broker broker() {
        return requireNonNull(broker, "The broker is not running");
    }

    public NodeResources node() {
        return node;
    }

    public boolean isRunning() {
        return broker != null;
    }

    /** The fatal error of the running broker, or of the last one if none is running. */
    public Optional<Throwable> failure() {
        return Optional.ofNullable(failure.getNow(null));
    }

    /** Starts the broker and recovers its log, without running any agent yet. */
    public TestBroker start() {
        return start(new NodeResources(new BrokerConfig(settings), machine.env()));
    }

    /** Closes the log and reopens it within the same process, as a node does when it loses leadership. */
    public void reopenLog() {
        broker().longPolls().endAllWaits();
        settle();
        stop();
        start(node);
    }

    private TestBroker start(NodeResources process) {
        failure = new CompletableFuture<>();
        // The broker's settings do not allow segments this small, but it adopts the segment size of an existing folder.
        new Store(SimulatedMachine.storeConfig(SimulatedMachine.DATA, segmentBytes), machine.env()).close();
        node = process;
        broker = newBroker.apply(node);
        failure = broker.store().failure().toCompletableFuture();
        loop = runner().loop("loop");
        try {
            broker.start();
        } catch (StoreOpenException e) {
            stop();
            throw e;
        }
        raiseFeatureLevel();
        return this;
    }

    /** Sets the level that the log is raised to, at once if the broker is running and otherwise when it starts. */
    public TestBroker allowFeatureLevel(int level) {
        featureLevel = level;
        if (isRunning()) {
            raiseFeatureLevel();
        }
        return this;
    }

    private void raiseFeatureLevel() {
        FeatureLevel level = broker.leadership().featureLevel();
        if (level.current() < featureLevel) {
            var unused = level.raiseTo(featureLevel, broker.store());
        }
    }

    /** Stops as on SIGTERM. */
    public void stop() {
        loop.stop();
        broker().close();
        broker = null;
        runner().resumeAll();
        assertThat(disk().filesInUse()).as("files left open or mapped").isEmpty();
    }

    /** Stops as on {@code kill -9}. */
    public TestBroker kill() {
        Broker dead = broker;
        broker = null;
        machine.kill(() -> {
            if (dead != null) {
                dead.store().fail(new Crash());
                dead.close();
            }
        });
        return this;
    }

    /** Simulates a power cut, in which a seed-determined part of the unflushed data survives. */
    public TestBroker cutPower() {
        kill().machine.cutPower();
        return this;
    }

    /** Simulates a power cut, in which no unflushed data survives. */
    public TestBroker cutPowerLosingAllUnflushed() {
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

    /** Fails the test if the broker has had a fatal error, or leaks a file. */
    @Override
    public void close() {
        if (isRunning()) {
            checkHealthy();
            stop();
        }
    }

    private void checkHealthy() {
        if (isRunning() && failure.isDone()) {
            throw new AssertionError("The broker has given up", failure.join());
        }
        if (isRunning()) {
            broker.store().metrics().internalErrors().last().ifPresent(error -> {
                throw new AssertionError("The broker has met an internal error", error);
            });
        }
    }

    // Topics.

    public void createTopic(String name) {
        createTopic(name, 1, Map.of());
    }

    public void createTopic(String name, Map<String, String> topicSettings) {
        createTopic(name, 1, topicSettings);
    }

    public void createTopic(String name, int partitions, Map<String, String> topicSettings) {
        await(broker().topicAdmin()
                .create(new TopicCreation(name, partitions, 1, Map.of(), topicSettings), /* validateOnly= */ false));
    }

    public void deleteTopic(String name) {
        await(broker().topicAdmin().delete(name));
    }

    /** Sets one of a topic's settings, or removes it if the value is null. */
    public void alterTopic(String name, String setting, String value) {
        await(broker().topicAdmin()
                .alter(
                        name,
                        before -> {
                            var after = new HashMap<>(before);
                            after.compute(setting, (same, old) -> value);
                            return after;
                        },
                        /* validateOnly= */ false));
    }

    public Partition partition(String topic, int partition) {
        return broker().topics().partition(topic, partition);
    }

    // Producing.

    public long newProducerId() {
        return await(broker().producerIds().allocate());
    }

    /** Sends each value in a batch of its own. */
    public void produceEach(String topic, String... values) {
        for (String value : values) {
            produce(topic, Message.message(value));
        }
    }

    /** Sends one batch, and returns its base offset. */
    public long produce(String topic, Message... messages) {
        return produce(topic, TestBatch.batch(messages));
    }

    public long produce(String topic, TestBatch batch) {
        return produce(topic, 0, batch);
    }

    public long produce(String topic, int partition, TestBatch batch) {
        return await(send(topic, partition, batch.encode())).baseOffset();
    }

    public CompletableFuture<Ack> send(String topic, Message... messages) {
        return send(topic, 0, TestBatch.batch(messages).encode());
    }

    public CompletableFuture<Ack> send(String topic, int partition, ByteBuffer batch) {
        return send(topic, partition, batch, null);
    }

    public CompletableFuture<Ack> send(String topic, int partition, ByteBuffer batch, TransactionalId transactor) {
        var answer = new CompletableFuture<Ack>();
        var listener = new AppendCommand.Listener() {
            @Override
            public void stored(long baseOffset, long logAppendTimeMs) {
                assertThat(answer.complete(new Ack(baseOffset, logAppendTimeMs)))
                        .as("answered only once")
                        .isTrue();
            }

            @Override
            public void failed(ApiException error) {
                assertThat(answer.completeExceptionally(error))
                        .as("answered only once")
                        .isTrue();
            }
        };
        BatchAppender appends = broker().appender();
        try {
            var unused = appends.submit(List.of(appends.prepare(
                    partition(topic, partition), batch, transactor, ValidationBudget.forWorker(), listener)));

        } catch (ApiException refusal) {
            listener.failed(refusal);
        }
        return answer;
    }

    // Fetching.

    public List<String> values(String topic) {
        return records(topic, 0).stream().map(Received::value).toList();
    }

    public List<Received> records(String topic) {
        return records(topic, 0);
    }

    /** Everything from the partition's start offset to its end. */
    public List<Received> records(String topic, int partition) {
        settle();
        long startOffset = partition(topic, partition).startOffset();
        var records = new ArrayList<Received>();
        for (long offset = startOffset; offset < partition(topic, partition).endOffset(); ) {
            Fetched fetched = fetch(topic, partition, offset);
            fetched.error().maybeThrow();
            fetched.records().stream()
                    .filter(record -> record.offset() >= startOffset)
                    .forEach(records::add);
            assertThat(fetched.nextOffset())
                    .as("the offset after a fetch from %d", offset)
                    .isGreaterThan(offset);
            offset = fetched.nextOffset();
        }
        return records;
    }

    /**
     * The values that a {@code read_committed} consumer gets. Checks that they are the same whether fetched one batch
     * at a time or all at once.
     */
    public List<String> committedValues(String topic, int partition) {
        settle();
        List<String> values = committedValues(topic, partition, Integer.MAX_VALUE);
        assertThat(committedValues(topic, partition, 1))
                .as("read batch by batch")
                .isEqualTo(values);
        return values;
    }

    private List<String> committedValues(String topic, int partition, int maxBytes) {
        var values = new ArrayList<String>();
        for (long offset = partition(topic, partition).startOffset(); offset >= 0; ) {
            Fetched fetched = await(pollCommitted(topic, partition, offset, Duration.ZERO, maxBytes));
            fetched.error().maybeThrow();
            values.addAll(fetched.values());
            offset = fetched.nextOffset();
        }
        return values;
    }

    /** One fetch that does not wait. */
    public Fetched fetch(String topic, int partition, long offset) {
        return await(poll(topic, partition, offset, Duration.ZERO));
    }

    /** One fetch of the current state, during which no agent runs. */
    public Fetched peek(String topic, int partition, long offset) {
        return now(poll(topic, partition, offset, Duration.ZERO));
    }

    /** Like {@link #peek}, for a {@code read_committed} consumer. */
    public Fetched peekCommitted(String topic, int partition, long offset, int maxBytes) {
        return now(pollCommitted(topic, partition, offset, Duration.ZERO, maxBytes));
    }

    private Fetched now(CompletableFuture<Fetched> answer) {
        if (!answer.isDone()) {
            runner().runAlone("reader");
        }
        return requireNonNull(answer.getNow(null), "A fetch that does not wait has no answer");
    }

    /** One fetch that waits for a record. */
    public CompletableFuture<Fetched> poll(String topic, int partition, long offset, Duration maxWait) {
        return hold(topic, partition, offset, maxWait).thenApply(Fetched::take);
    }

    /**
     * Like {@link #poll}, but simulates a response that is still being sent: its files stay mapped until
     * {@link Fetched#take}.
     */
    public CompletableFuture<FetchResult> hold(String topic, int partition, long offset, Duration maxWait) {
        return hold(topic, partition, offset, maxWait, /* committedOnly= */ false, Integer.MAX_VALUE);
    }

    /** As {@link #poll}, by a {@code read_committed} consumer. */
    public CompletableFuture<Fetched> pollCommitted(
            String topic, int partition, long offset, Duration maxWait, int maxBytes) {
        return hold(topic, partition, offset, maxWait, /* committedOnly= */ true, maxBytes)
                .thenApply(Fetched::take);
    }

    private CompletableFuture<FetchResult> hold(
            String topic, int partition, long offset, Duration maxWait, boolean committedOnly, int maxBytes) {
        var position =
                new FetchQuery.Position(new FetchQuery.Key(Uuid.ZERO_UUID, topic, partition), offset, maxBytes, -1, -1);
        var query = new FetchQuery(
                FetchMetadata.INVALID_SESSION_ID,
                FetchMetadata.FINAL_EPOCH,
                /* usesTopicIds= */ false,
                /* readsZstd= */ true,
                committedOnly,
                ReadRouting.LEADER_ONLY,
                Math.toIntExact(maxWait.toMillis()),
                /* minBytes= */ 1,
                Integer.MAX_VALUE,
                List.of(position),
                List.of());
        return fetch(query);
    }

    public CompletableFuture<FetchResult> fetch(FetchQuery query) {
        return broker().fetchManager().start(query, Permissions.ALL, loop).result();
    }
}
