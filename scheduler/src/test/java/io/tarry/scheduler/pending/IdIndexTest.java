package io.tarry.scheduler.pending;

import static io.tarry.store.testing.SimulatedMachine.DATA;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tarry.scheduler.entry.TimerKeys;
import io.tarry.scheduler.index.Timer;
import io.tarry.store.Store;
import io.tarry.store.codec.Decoder;
import io.tarry.store.file.DamagedFileException;
import io.tarry.store.testing.SimulatedMachine;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class IdIndexTest {
    private static final int SEGMENT_BYTES = 128 * 1024;
    private static final int TOPIC = 16;

    private final SimulatedMachine machine = new SimulatedMachine(1);

    @AutoClose
    private final Store store = new Store(SimulatedMachine.storeConfig(DATA, SEGMENT_BYTES), machine.env());

    private IdIndex index;

    @BeforeEach
    void open() throws IOException {
        store.start();
        machine.advance(Duration.ZERO);
        index = new IdIndex(store, machine.env());
        index.hashes().clear();
    }

    @AfterEach
    void close() {
        index.hashes().close();
        store.stopAgents();
    }

    @Test
    void tellsApartIdsAndTopicsThatHaveTheSameKey() throws IOException {
        long key = 4711;
        index.add(key, id("a"), timer(1, TOPIC));
        index.add(key, id("a"), timer(2, TOPIC));
        index.add(key, id("b"), timer(3, TOPIC));
        index.add(key, id("a"), timer(4, TOPIC + 1));

        assertThat(index.last(key, TOPIC, id("a"))).isEqualTo(timer(2, TOPIC));
        assertThat(index.last(key, TOPIC, id("b"))).isEqualTo(timer(3, TOPIC));
        assertThat(index.last(key, TOPIC + 1, id("a"))).isEqualTo(timer(4, TOPIC + 1));
        assertThat(index.last(key, TOPIC, id("c"))).isNull();
    }

    @Test
    void keepsEveryTimerThroughMergesAndACheckpoint() throws IOException {
        int count = 20_001;
        addTimers(count);
        ByteBuffer manifest = index.hashes().capture().sync();
        index.hashes().close();
        index.hashes().load(new Decoder(manifest));

        for (int number = 1; number <= count; number++) {
            assertThat(lastWith(number)).isEqualTo(timer(number, TOPIC));
        }
        // A run of 64 memtables would be larger than a segment, so fewer are merged.
        assertThat(runs())
                .hasSizeLessThan(25)
                .allMatch(run -> machine.disk().contentOf(run).length < SEGMENT_BYTES * 1.1);
    }

    @Test
    void reportsAFlippedBitInAPayload() throws IOException {
        addTimers(100);
        ByteBuffer manifest = index.hashes().capture().sync();
        index.hashes().close();
        Path run = runs().get(0);
        machine.disk().flipBit(run, machine.disk().contentOf(run).length - 1, 0);
        index.hashes().load(new Decoder(manifest));

        assertThatThrownBy(() -> {
                    for (int number = 1; number <= 100; number++) {
                        lastWith(number);
                    }
                })
                .isInstanceOf(DamagedFileException.class)
                .hasMessageContaining(run.toString());
    }

    private void addTimers(int count) {
        for (int number = 1; number <= count; number++) {
            ByteBuffer id = id("order-" + number);
            index.add(TimerKeys.ofId(TOPIC, id), id, timer(number, TOPIC));
        }
    }

    private Timer lastWith(int number) throws IOException {
        ByteBuffer id = id("order-" + number);
        return index.last(TimerKeys.ofId(TOPIC, id), TOPIC, id);
    }

    private List<Path> runs() {
        return machine.disk().filesUnder(store.indexFolder("ids"));
    }

    private static Timer timer(int number, int topic) {
        return new Timer(Long.MAX_VALUE - number, number, 100L * number, Integer.MAX_VALUE - number, topic);
    }

    private static ByteBuffer id(String text) {
        return UTF_8.encode(text);
    }
}
