package io.tarry.broker.clean;

import static io.tarry.store.testing.Message.message;

import io.tarry.broker.testing.TestBroker;
import io.tarry.store.testing.SimulatedMachine;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;

/** A broker with small segments, and helpers to fill it and to inspect its disk. */
abstract class CleaningFixture {
    static final int SEGMENT_BYTES = TestBroker.SEGMENT_BYTES;
    static final String KILOBYTE = "x".repeat(1000);
    static final Duration CHECK = Duration.ofSeconds(10);
    /** Long enough for a mostly dead segment to be rewritten even when the disk is not short of space. */
    static final Duration REWRITE_DELAY = Duration.ofMinutes(6);

    final TestBroker broker = new TestBroker(1, SEGMENT_BYTES);

    @AfterEach
    void close() {
        broker.close();
    }

    void fill(String topic, int kilobytes) {
        for (int i = 0; i < kilobytes; i++) {
            broker.produce(topic, message(KILOBYTE));
        }
    }

    void put(String topic, String key, String value) {
        broker.produce(topic, message(value).withKey(key));
    }

    /** Each record as {@code offset:key=value}. */
    List<String> contents(String topic) {
        return broker.records(topic).stream()
                .map(record -> record.offset() + ":" + record.key() + "=" + record.value())
                .toList();
    }

    void alter(String topic, Map<String, String> settings) {
        broker.await(broker.broker().topicAdmin().alter(topic, before -> settings, /* validateOnly= */ false));
    }

    void deleteBefore(String topic, long offset) {
        broker.await(broker.broker().topicAdmin().partitions().deleteBefore(broker.partition(topic, 0), offset));
    }

    List<Path> files(String folder, String ending) {
        return broker.disk().filesUnder(SimulatedMachine.DATA.resolve(folder)).stream()
                .filter(file -> file.toString().endsWith(ending))
                .toList();
    }

    long usedBytes(String folder) {
        return broker.disk().usedBytesUnder(SimulatedMachine.DATA.resolve(folder));
    }

    /** The index of the text in a file, or -1. */
    int find(Path file, String text) {
        try {
            return StandardCharsets.ISO_8859_1
                    .decode(broker.disk().readAll(file))
                    .toString()
                    .indexOf(text);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    boolean isOnDisk(String text) {
        return files("commitlog", "").stream().anyMatch(file -> find(file, text) >= 0);
    }

    void restartWithoutCaches() {
        broker.stop();
        broker.disk().wipe(SimulatedMachine.DATA.resolve("consumequeue"));
        broker.disk().wipe(SimulatedMachine.DATA.resolve("index"));
        broker.start();
    }
}
