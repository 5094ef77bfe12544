package io.tarry.store;

import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.tarry.store.codec.Encoder;
import io.tarry.store.command.WriteCommand;
import io.tarry.store.command.WriteRefusal;
import io.tarry.store.env.Agent;
import io.tarry.store.env.AgentRunner;
import io.tarry.store.env.Clock;
import io.tarry.store.env.Environment;
import io.tarry.store.env.ThreadRunner;
import io.tarry.store.log.format.EntryKind;
import io.tarry.store.log.format.FrameBuilder;
import io.tarry.store.memory.HeapLimits;
import io.tarry.store.testing.ManualClock;
import io.tarry.store.testing.Notes;
import io.tarry.store.testing.SimulatedMachine;
import io.tarry.store.testing.StallingDisk;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Tests the writer when a command fails or the disk hangs. It runs on real threads and files. */
@Timeout(60)
class WriterTest {
    private final StallingDisk disk = new StallingDisk();
    private final AtomicLong skippedNs = new AtomicLong();
    private final List<Agent> agents = new CopyOnWriteArrayList<>();
    private final Notes notes = new Notes();

    private Store store;

    @BeforeEach
    void start(@TempDir Path folder) {
        store = new Store(
                SimulatedMachine.storeConfig(folder, 1 << 20),
                new Environment(clock(), disk, runner(), HeapLimits.ofThisJvm()));
        store.addStateMachine(notes);
        store.start();
    }

    @AfterEach
    void stop() {
        disk.recover();
        store.close();
    }

    @Test
    void commandThatThrowsBeforeItChangesAnythingFailsAlone() {
        CompletableFuture<String> broken = submit(frame -> {
            throw new IllegalStateException("a bug");
        });
        Notes.write(store, "next").join();

        assertThat(broken.join()).isEqualTo("FAILED");
        assertThat(notes.texts()).containsExactly("next");
        assertThat(store.metrics().internalErrors().count()).isEqualTo(1);
        assertThat(store.failure().toCompletableFuture()).isNotDone();
    }

    @Test
    void commandThatThrowsAfterAChangeStopsTheStoreAndIsNotWritten() {
        var unused = submit(frame -> {
            addNote(frame);
            throw new IllegalStateException("a bug");
        });

        assertThat(store.failure().toCompletableFuture().join()).hasMessage("a bug");
        assertThat(notes.texts()).isEmpty();
    }

    @Test
    void commandsAreAnsweredWhileAnAppendHangsAndWritesResumeAfterwards() {
        Notes.write(store, "before").join();
        disk.stall();
        CompletableFuture<String> hanging = submit(WriterTest::addNote);
        await().until(() -> disk.waitingThreads() > 0 && skipSecond() && store.diskStalledSeconds() > 0);
        CompletableFuture<String> queued = submit(WriterTest::addNote);

        await().pollInterval(ofMillis(5)).until(() -> skipSecond() && hanging.isDone());

        assertThat(store.diskStalledSeconds()).isGreaterThanOrEqualTo(15);
        assertThat(hanging.join()).isEqualTo("overdue");
        assertThat(queued.join()).isEqualTo("STALLED");
        assertThat(submit(WriterTest::addNote).join()).isEqualTo("STALLED");
        disk.recover();
        await().until(() -> notes.texts().size() == 2);
        await().until(() -> submit(WriterTest::addNote).join().equals("committed"));
    }

    private boolean skipSecond() {
        skippedNs.addAndGet(TimeUnit.SECONDS.toNanos(1));
        agents.forEach(Agent::wake);
        return true;
    }

    private static void addNote(FrameBuilder frame) {
        frame.add(
                EntryKind.BROKER_SETTINGS, 0, 0, new Encoder().putString("note").toBuffer());
    }

    /** Submits a command. The future completes with the first outcome that is reported to the command. */
    private CompletableFuture<String> submit(Consumer<FrameBuilder> decide) {
        var outcome = new CompletableFuture<String>();
        store.submit(new WriteCommand() {
            @Override
            public int maxBytes() {
                return 100;
            }

            @Override
            public void decide(FrameBuilder frame) {
                decide.accept(frame);
            }

            @Override
            public void committed() {
                outcome.complete("committed");
            }

            @Override
            public void refused(WriteRefusal refusal) {
                outcome.complete(refusal.name());
            }

            @Override
            public void overdue() {
                outcome.complete("overdue");
            }
        });
        return outcome;
    }

    private Clock clock() {
        return new Clock() {
            @Override
            public long wallMs() {
                return ManualClock.START_MS;
            }

            @Override
            public long monotonicNs() {
                return skippedNs.get();
            }
        };
    }

    private AgentRunner runner() {
        var threads = new ThreadRunner();
        return new AgentRunner() {
            @Override
            public Running start(String name, Agent agent, Consumer<Throwable> onFailure) {
                agents.add(agent);
                return threads.start(name, agent, onFailure);
            }

            @Override
            public Pool pool(String name, int count) {
                return threads.pool(name, count);
            }
        };
    }
}
