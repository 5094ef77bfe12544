package io.tarry.broker.simulation;

import static io.tarry.store.testing.SimulatedMachine.DATA;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;

import io.tarry.broker.testing.DiskDamage;
import io.tarry.broker.testing.TestBroker;
import io.tarry.store.command.FeatureLevel;
import io.tarry.store.folder.StoreConfig;
import io.tarry.store.testing.Crash;
import io.tarry.store.testing.ManualClock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.random.RandomGenerator;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One simulation. Everything that happens in it is determined by the seed. */
final class Simulation {
    private static final Logger LOG = LoggerFactory.getLogger(Simulation.class);
    private static final int ACTIONS = Integer.getInteger("simulation.actions", 300);
    /** Longer than any retry, and than the scheduler's longest sleep. */
    private static final Duration TIME_TO_CATCH_UP = ofSeconds(6);

    final RandomGenerator random;
    final TestBroker broker;
    final TickCounter tickCounter;
    final Model model = new Model(this);

    private final long seed;
    private final int segmentBytes;

    private final Outages outages;
    private final NamedTimers namedTimers;
    private final List<Part> parts;
    private final List<String> eventLog = new ArrayList<>();
    private Throwable failedCallback;

    Simulation(long seed) {
        this.seed = seed;
        random = new SplittableRandom(seed);
        segmentBytes = oneOf(List.of(8, 16, 32)) * 1024;
        broker = new TestBroker(random.nextLong(), segmentBytes)
                .set("log.retention.check.interval.ms", oneOf(List.of(300, 1_000, 3_000)))
                .set("log.cleaner.io.max.bytes.per.second", oneOf(List.of(50_000, 1 << 30)))
                .set("log.cleaner.dedupe.buffer.size", oneOf(List.of(256, 1 << 20)))
                .set("log.checkpoint.interval.bytes", oneOf(List.of(4, 16, 1024)) * 1024)
                .set("log.append.mode", oneOf(List.of("mmap", "write")))
                .set("producer.id.expiration.ms", Integer.MAX_VALUE);
        tickCounter = new TickCounter(broker.clock());
        var transactionWorkload = new TransactionWorkload(this);
        var environmentFaults = new EnvironmentFaults(this);
        outages = new Outages(this, environmentFaults);
        namedTimers = new NamedTimers(this);
        // Some logs start at the first feature level, and are raised while they have timers.
        broker.allowFeatureLevel(oneIn(3) ? FeatureLevel.INITIAL : FeatureLevel.WITH_ONE_SHARD);
        parts = List.of(
                model,
                new AdminWorkload(this),
                new ProducerWorkload(this),
                new SlowConsumers(this),
                new KeySearchWorkload(this),
                namedTimers,
                new ScheduledTimers(this),
                new EditedTimers(this),
                transactionWorkload,
                environmentFaults,
                outages);
    }

    /**
     * Runs the random actions, then releases every pending timer, and then deletes everything and checks that the space
     * is freed.
     */
    void run() {
        runThen(() -> {
            broker.clock().advance(Duration.ofMillis(Math.max(model.lastDueMs() - broker.nowMs(), 0)));
            catchUp();
            model.audit();
            deleteEverything();
        });
    }

    private void deleteEverything() {
        note("delete all topics but that of the named timers");
        for (String name : model.topicNames()) {
            model.allow(name, ModelTopic.Shape.ABSENT);
            broker.deleteTopic(name);
        }
        // Disk usage must depend only on the pending timers, however many were replaced and whenever those would have
        // been due.
        awaitLogOfAtMost(2L * segmentBytes + 2 * namedTimers.keepOnlyPending());
        catchUp();
        note("delete the last topic");
        namedTimers.deleteTopic();
        awaitLogOfAtMost(2L * segmentBytes);
    }

    private void awaitLogOfAtMost(long bytes) {
        for (int checks = 0; logBytes() > bytes; checks++) {
            Violation.check(
                    checks < 100,
                    "The log still has %d bytes, where %d would hold all that is live",
                    logBytes(),
                    bytes);
            broker.advance(ofSeconds(3));
        }
    }

    private long logBytes() {
        return broker.disk().filesUnder(DATA.resolve("commitlog")).stream()
                .mapToLong(file -> DiskDamage.writtenBytes(broker.disk(), file))
                .sum();
    }

    /** Runs the random actions, and then runs {@code ending} on a healthy broker. */
    void runThen(Runnable ending) {
        try {
            var actions = new Actions(random);
            parts.forEach(part -> part.offer(actions));
            actions.always(2, this::catchUp);
            actions.always(4, model::audit);
            actions.sometimes(1, this::raiseFeatureLevel);
            broker.runner().afterEachStep(this::afterStep);
            outages.start();
            for (int i = 0; i < ACTIONS; i++) {
                outages.survive(() -> act(actions));
            }
            outages.survive(
                    () -> { // The last action may have left the broker about to fail.
                        tell(Part::heal);
                        broker.runner().settle();
                    });
            catchUp();
            tell(Part::finish);
            ending.run();
            tell(Part::stopping);
            broker.close();
        } catch (RuntimeException | AssertionError | Crash failure) {
            throw new AssertionError(report(failure), failure);
        }
    }

    private void act(Actions actions) {
        tickCounter.next();
        actions.runOne();
        afterStep();
        for (int steps = random.nextInt(6); steps > 0; steps--) {
            broker.runner().step();
        }
    }

    private void raiseFeatureLevel() {
        note("raise the feature level");
        broker.allowFeatureLevel(FeatureLevel.WITH_ONE_SHARD);
    }

    boolean hasSchedules() {
        return broker.broker().leadership().featureLevel().hasReached(FeatureLevel.SCHEDULES);
    }

    private void catchUp() {
        note("let the broker catch up");
        tell(Part::heal);
        afterStep();
        long fromMs = broker.nowMs();
        broker.runFor(TIME_TO_CATCH_UP);
        tell(part -> part.caughtUp(fromMs));

        // Nothing new can happen while only the flusher runs, so everything observed is on disk by the end of the flush
        // interval.
        broker.clock().advance(ofMillis(StoreConfig.DEFAULT_FLUSH_INTERVAL_MS));
        broker.runner().runAlone("flusher");
        tell(Part::flushed);
    }

    private void afterStep() {
        tickCounter.next();
        tell(Part::afterStep);
        tickCounter.next();
    }

    private String report(Throwable failure) {
        return "Seed %d: %s%nReplay it with -Dsimulation.seed=%d. Its last actions:%n  %s"
                .formatted(
                        seed,
                        failure,
                        seed,
                        String.join("\n  ", eventLog.subList(Math.max(eventLog.size() - 15, 0), eventLog.size())));
    }

    // Notifies every part of an event.

    void tell(Consumer<Part> event) {
        if (failedCallback != null) {
            throw new AssertionError(failedCallback.getMessage(), failedCallback);
        }
        parts.forEach(event);
    }

    /**
     * Calls back as soon as the request completes, with its result or its error. The callback may throw a
     * {@link Violation}.
     */
    <T> void onAnswer(CompletableFuture<T> request, BiConsumer<T, Throwable> callback) {
        var unused = request.handle((result, error) -> {
            try {
                callback.accept(result, error instanceof CompletionException ? error.getCause() : error);
            } catch (RuntimeException | AssertionError failure) {
                failedCallback = failure;
            }
            return null;
        });
    }

    void note(String event) {
        eventLog.add(event);
        LOG.info("{} ms: {}", broker.nowMs() - ManualClock.START_MS, event);
    }

    List<String> eventLog() {
        return eventLog;
    }

    boolean oneIn(int times) {
        return random.nextInt(times) == 0;
    }

    <T> T oneOf(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }

    /** A random number from 1 up to the bound, with each order of magnitude equally likely. */
    long anyMagnitudeUpTo(long bound) {
        return Math.round(Math.pow((double) bound, random.nextDouble()));
    }
}
