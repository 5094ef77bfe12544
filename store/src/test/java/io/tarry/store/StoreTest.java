package io.tarry.store;

import static io.tarry.store.testing.Notes.write;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tarry.store.dispatch.LeaderListener;
import io.tarry.store.env.Environment;
import io.tarry.store.folder.StoreConfig;
import io.tarry.store.folder.StoreOpenException;
import io.tarry.store.log.format.Entry;
import io.tarry.store.testing.Notes;
import io.tarry.store.testing.SimulatedMachine;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.OptionalInt;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Tests the store on real files and real threads. */
@Timeout(60)
class StoreTest {
    private static final int SEGMENT_BYTES = 64 * 1024;

    @TempDir
    Path folder;

    @Test
    void commandsOfManyThreadsCommitInOneOrderThatARestartRepeats() {
        var running = new Notes();
        try (Store store = start(running)) {
            IntStream.range(0, 5_000)
                    .parallel()
                    .mapToObj(i -> write(store, i + "x".repeat(100)))
                    .toList()
                    .forEach(CompletableFuture::join);
        }
        assertThat(running.texts()).hasSize(5_000).doesNotHaveDuplicates();

        var restarted = new Notes();
        start(restarted).close();
        assertThat(restarted.texts()).isEqualTo(running.texts());
    }

    @Test
    void commandLargerThanASegmentIsRefusedAndTheNextIsNot() {
        var notes = new Notes();
        try (Store store = start(notes)) {
            assertThatThrownBy(write(store, "x".repeat(SEGMENT_BYTES))::join).hasMessageContaining("log.segment.bytes");
            write(store, "small").join();
        }
        assertThat(notes.texts()).containsExactly("small");
    }

    @Test
    void commandAfterTheStopIsRefused() {
        Store store = start(new Notes());
        store.close();

        assertThatThrownBy(write(store, "late")::join).hasMessageContaining("stopping");
    }

    @Test
    void listenerSeesNoReplayAndIsCalledAfterTheStateMachinesThoughItWasAddedFirst() {
        try (Store earlier = start(new Notes())) {
            write(earlier, "replayed").join();
        }
        var notes = new Notes();
        var seen = new CopyOnWriteArrayList<List<String>>();
        try (var store = new Store(new StoreConfig(folder, OptionalInt.empty(), 0, 1 << 20), Environment.system())) {
            store.addLeaderListener(new LeaderListener() {
                @Override
                public void leadershipBegan() {
                    seen.add(List.copyOf(notes.texts()));
                }

                @Override
                public void committed(Entry entry) {
                    seen.add(List.copyOf(notes.texts()));
                }
            });
            store.addStateMachine(notes);
            store.start();
            write(store, "new").join();
        }
        assertThat(seen).containsExactly(List.of("replayed"), List.of("replayed", "new"));
    }

    @Test
    void folderInUseIsRefusedUntilItsOwnerStops() {
        String clusterId;
        try (Store owner = start(new Notes())) {
            clusterId = owner.clusterId();
            assertRefused("in use by another Tarry");
        }
        try (Store next = start(new Notes())) {
            assertThat(next.clusterId()).isEqualTo(clusterId);
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            format.version | 999    | has format version 999, but this Tarry reads
            format.version | one    | has no valid format.version
            segment.bytes  | 131072 | was created with log.segment.bytes=131072
            segment.bytes  | -1     | has no valid segment.bytes
            """)
    void folderOfAnotherKindIsRefusedWithTheReason(String key, String value, String reason) throws IOException {
        start(new Notes()).close();
        Path identity = folder.resolve("config/store.properties");
        Files.writeString(identity, Files.readString(identity).replaceFirst(key + "=.*", key + "=" + value));

        assertRefused(reason);
    }

    @Test
    void logWithoutItsIdentityIsNotTakenForANewFolder() throws IOException {
        start(new Notes()).close();
        Files.delete(folder.resolve("config/store.properties"));

        assertRefused("store.properties is missing");
    }

    @Test
    void kafkasFolderIsRefused() throws IOException {
        Files.writeString(folder.resolve("meta.properties"), "version=1");

        assertRefused("Apache Kafka's files");
    }

    private void assertRefused(String reason) {
        assertThatThrownBy(() -> start(new Notes()))
                .isInstanceOf(StoreOpenException.class)
                .hasMessageContaining(reason);
    }

    private Store start(Notes notes) {
        var store = new Store(SimulatedMachine.storeConfig(folder, SEGMENT_BYTES), Environment.system());
        store.addStateMachine(notes);
        store.start();
        return store;
    }
}
