package io.tarry.store.testing;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.awaitility.Awaitility.await;

import io.tarry.store.Store;
import io.tarry.store.codec.Encoder;
import io.tarry.store.dispatch.StateMachine;
import io.tarry.store.env.Environment;
import io.tarry.store.file.MappingLease;
import io.tarry.store.folder.StoreConfig;
import io.tarry.store.log.AppendMode;
import io.tarry.store.log.FrameCursor;
import io.tarry.store.log.format.EntryKind;
import io.tarry.store.log.format.LogMark;
import io.tarry.store.replica.Replica;
import io.tarry.store.replica.ReplicaFolder;
import io.tarry.store.write.Quorum;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;

/** The store of a cluster member, on real files and threads. The test plays the part of the rest of the cluster. */
public final class TestReplica implements Quorum, AutoCloseable {
    public static final int SEGMENT_BYTES = 64 * 1024;

    public final Notes notes = new Notes();
    public final Store store;
    public final Replica replica;

    public TestReplica(Path folder, AppendMode mode, StateMachine... machines) throws IOException {
        Files.createDirectories(ReplicaFolder.voteFile(folder).getParent());
        Files.writeString(ReplicaFolder.voteFile(folder), "");
        store = new Store(
                new StoreConfig(folder, OptionalInt.of(SEGMENT_BYTES), 500, 1 << 20, mode), Environment.system());
        store.addStateMachine(notes);
        Arrays.stream(machines).forEach(store::addStateMachine);
        replica = store.startAsReplica(this);
    }

    /** Begins a term with a note as its first frame, and becomes its leader. */
    public TestReplica lead(long term) throws IOException {
        replica.append(
                term,
                EntryKind.BROKER_SETTINGS,
                new Encoder().putString("term " + term).toBuffer());
        replica.lead(term, replica.end().frameIndex());
        awaitThat(store::isLeading);
        return this;
    }

    /** Appends a note in a frame of its own, without committing it. */
    public CompletableFuture<Void> append(String text) {
        long before = replica.end().frameIndex();
        CompletableFuture<Void> outcome = Notes.write(store, text);
        awaitThat(() -> replica.end().frameIndex() > before);
        return outcome;
    }

    /** Appends the leader's frames that this replica does not have yet. */
    public void copyFrom(TestReplica leader) throws IOException {
        FrameCursor cursor = leader.replica.cursor();
        try (var lease = new MappingLease()) {
            while (replica.end().frameIndex() < leader.replica.end().frameIndex()) {
                replica.append(cursor.frame(replica.end().frameIndex() + 1, lease));
            }
        }
        replica.flush();
    }

    public void commitThrough(long index) {
        replica.commitThrough(index);
        awaitThat(() -> replica.committed().frameIndex() == index);
    }

    public void commitAll() {
        commitThrough(replica.end().frameIndex());
    }

    /** Returns once the writer has done all that it can. */
    public void settle() {
        store.onWriter(() -> {}).join();
        store.onWriter(() -> {}).thenCompose(done -> store.onWriter(() -> {})).join();
    }

    private static void awaitThat(Callable<Boolean> condition) {
        await().pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(1))
                .atMost(Duration.ofSeconds(30))
                .until(condition);
    }

    @Override
    public void propose(LogMark frame) {}

    @Override
    public long retainedFrom() {
        return Long.MAX_VALUE;
    }

    @Override
    public CompletableFuture<List<Map<Long, ByteBuffer>>> copiesOf(List<Long> positions) {
        return completedFuture(List.of());
    }

    @Override
    public void close() throws IOException {
        replica.close();
        store.close();
    }
}
