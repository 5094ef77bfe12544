package io.tarry.scheduler.index;

import static io.tarry.store.testing.SimulatedMachine.DATA;
import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.store.codec.Decoder;
import io.tarry.store.dispatch.LogIndex;
import io.tarry.store.env.Environment;
import io.tarry.store.env.ThreadRunner;
import io.tarry.store.memory.HeapLimits;
import io.tarry.store.testing.ManualClock;
import io.tarry.store.testing.SimulatedDisk;
import io.tarry.store.testing.SimulatedMachine;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableSet;
import java.util.Random;
import java.util.TreeSet;
import java.util.stream.IntStream;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;

class DueIndexTest {
    private static final int FIRST_TOPIC = 16;
    private static final int TOPICS = 4;

    private final SimulatedMachine machine = new SimulatedMachine(1);
    private final SimulatedDisk disk = machine.disk();

    @Property(tries = 100, seed = "1")
    void behavesAsASortedSetThroughSpillsMergesAndPowerCuts(
            @ForAll @IntRange(min = 1, max = 20) int heapTimers, @ForAll long seed) throws IOException {
        var random = new Random(seed);
        var expected = new TreeSet<Timer>();
        DueIndex index = emptyIndex(heapTimers);
        ByteBuffer manifest = checkpoint(index);
        var checkpointed = new TreeSet<Timer>();

        for (int frame = 1; frame <= 200; frame++) {
            int choice = random.nextInt(100);
            if (choice < 55) {
                List<Timer> timers = timers(frame, random.nextInt(30), random);
                addAll(index, timers);
                expected.addAll(timers);
            } else if (choice < 65) {
                takeAllBut(FIRST_TOPIC + random.nextInt(TOPICS), index, expected, random.nextInt(40));
            } else if (choice < 67) {
                int topic = FIRST_TOPIC + random.nextInt(TOPICS);
                index.removeAll(topic);
                expected.removeIf(timer -> timer.topic() == topic);
            } else if (choice < 85) {
                take(index, expected, random.nextInt(40));
            } else if (choice < 88) {
                Timer after = Timer.point(random.nextInt(500), random.nextInt(200_000));
                int topic = FIRST_TOPIC + random.nextInt(TOPICS);
                assertThat(all(index.scan(each -> true, after, Long.MAX_VALUE)))
                        .containsExactlyElementsOf(expected.tailSet(after, /* inclusive= */ false));
                assertThat(all(index.scan(topic, after, 400)))
                        .isEqualTo(expected.tailSet(after, /* inclusive= */ false).stream()
                                .filter(timer -> timer.topic() == topic && timer.dueMs() <= 400)
                                .toList());
            } else if (choice < 90) {
                index.startSweep(TimerFilter.ALL, Long.MAX_VALUE);
                index.mergeSome();
            } else if (choice < 97) {
                manifest = checkpoint(index);
                checkpointed = new TreeSet<>(expected);
            } else {
                machine.cutPower();
                index = new DueIndex(env(), DATA, heapTimers);
                index.load(new Decoder(manifest));
                expected = new TreeSet<>(checkpointed);
            }
        }

        take(index, expected, expected.size());
        assertThat(index.peek()).isNull();
        while (index.mergeSome()) {
            assertThat(index.peek()).isNull();
        }
        checkpoint(index);
        assertThat(disk.list(DATA)).as("files of an empty index").isEmpty();
        assertThat(disk.filesInUse()).isEmpty();
    }

    @Example
    void manyTimersCostFewOpenFilesAndASmallManifest() throws IOException {
        var random = new Random(1);
        var expected = new TreeSet<Timer>();
        DueIndex index = emptyIndex(100);
        for (int frame = 1; frame <= 1_000; frame++) {
            List<Timer> timers = timers(frame, 100, random);
            addAll(index, timers);
            expected.addAll(timers);
            assertThat(disk.filesInUse()).hasSizeLessThan(40);
        }

        assertThat(checkpoint(index).remaining()).isLessThan(5_000);
        take(index, expected, expected.size());
    }

    @Example
    void timersWhoseReleaseWasInFlightAreInTheCheckpoint() throws IOException {
        DueIndex index = emptyIndex(2);
        List<Timer> timers = timers(1, 5, new Random(1));
        addAll(index, timers);
        Timer inFlight = index.peek();
        index.removeFirst(inFlight.topic());
        ByteBuffer manifest = index.capture(List.of(inFlight)).sync();
        machine.cutPower(0);

        var loaded = new DueIndex(env(), DATA, 2);
        loaded.load(new Decoder(manifest));

        take(loaded, new TreeSet<>(timers), timers.size());
    }

    private DueIndex emptyIndex(int heapTimers) throws IOException {
        machine.kill(() -> {});
        var index = new DueIndex(env(), DATA, heapTimers);
        index.clear();
        return index;
    }

    private static ByteBuffer checkpoint(DueIndex index) throws IOException {
        LogIndex.Capture image = index.capture(List.of());
        ByteBuffer manifest = image.sync();
        image.published();
        return manifest;
    }

    private static void take(DueIndex index, NavigableSet<Timer> expected, int count) throws IOException {
        for (int i = 0; i < count && !expected.isEmpty(); i++) {
            assertThat(index.peek()).isEqualTo(expected.pollFirst());
            index.removeFirst(index.peek().topic());
        }
    }

    private static void takeAllBut(int suspended, DueIndex index, NavigableSet<Timer> expected, int count)
            throws IOException {
        index.suspend(suspended);
        for (Timer timer : expected.stream()
                .filter(each -> each.topic() != suspended)
                .limit(count)
                .toList()) {
            assertThat(index.peek()).isEqualTo(timer);
            index.removeFirst(timer.topic());
            expected.remove(timer);
        }
        index.resume(suspended);
    }

    private static List<Timer> all(DueScan scan) throws IOException {
        var timers = new ArrayList<Timer>();
        for (Timer next; (next = scan.next()) != null; ) {
            timers.add(next);
        }
        return timers;
    }

    private static List<Timer> timers(long frame, int count, Random random) {
        return IntStream.range(0, count)
                .mapToObj(ordinal -> new Timer(
                        random.nextInt(500),
                        frame * 1000 + ordinal,
                        random.nextLong(),
                        random.nextInt(),
                        FIRST_TOPIC + random.nextInt(TOPICS)))
                .toList();
    }

    private static void addAll(DueIndex index, List<Timer> timers) throws IOException {
        for (Timer timer : timers) {
            index.add(timer);
        }
    }

    private Environment env() {
        return new Environment(new ManualClock(), disk, new ThreadRunner(), HeapLimits.ofThisJvm());
    }
}
