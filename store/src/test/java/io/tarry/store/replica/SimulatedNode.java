package io.tarry.store.replica;

import io.tarry.store.Store;
import io.tarry.store.env.DiskFile;
import io.tarry.store.file.DamagedFileException;
import io.tarry.store.folder.StoreOpenException;
import io.tarry.store.log.format.LogMark;
import io.tarry.store.repair.FrameSource;
import io.tarry.store.repair.LogScrubber;
import io.tarry.store.repair.ScrubProgress;
import io.tarry.store.testing.Notes;
import io.tarry.store.testing.SimulatedMachine;
import io.tarry.store.write.Quorum;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/** One member's store on a simulated machine of its own. The simulation plays the part of the Raft engine. */
final class SimulatedNode implements Quorum, FrameSource {
    static final int SEGMENT_BYTES = 8192;

    final int id;
    final SimulatedMachine machine;
    ScrubProgress scrub = new ScrubProgress();
    Store store;
    Replica replica;
    Notes notes;

    /** Whether its log cannot be opened, so that it has to copy one. */
    boolean needsCopy = true;

    private final Supplier<List<FrameSource>> others;

    SimulatedNode(int id, long seed, Supplier<List<FrameSource>> others) throws IOException {
        this.id = id;
        this.others = others;
        this.machine = new SimulatedMachine(seed);
        machine.disk().createFolder(SimulatedMachine.DATA.resolve("config"));
        machine.disk().replace(ReplicaFolder.voteFile(SimulatedMachine.DATA), ByteBuffer.allocate(1));
    }

    boolean isUp() {
        return replica != null;
    }

    void start() throws IOException {
        ReplicaFolder.open(machine.disk(), SimulatedMachine.DATA).close();
        notes = new Notes();
        store = new Store(SimulatedMachine.storeConfig(SimulatedMachine.DATA, SEGMENT_BYTES), machine.env());
        store.addStateMachine(notes);
        try {
            replica = store.startAsReplica(this);
        } catch (StoreOpenException e) {
            if (!(e.getCause() instanceof DamagedFileException)) {
                throw e;
            }
            store.close();
            needsCopy = true;
            return;
        }
        needsCopy = false;
        replica.flush();
        store.run(
                "scrubber",
                new LogScrubber(
                        store.log(),
                        store::committedEnd,
                        others,
                        scrub,
                        new LogScrubber.Rate(1 << 20, 1000),
                        machine.env()));
    }

    void stop() throws IOException {
        replica.close();
        store.close();
        replica = null;
    }

    void kill(boolean cutsPower) {
        machine.disk().cancelCrash();
        if (cutsPower) {
            machine.cutPower();
        } else {
            machine.kill(() -> {});
        }
        replica = null;
        scrub = new ScrubProgress();
    }

    /** Replaces the log of this stopped node. */
    void install(LogCopy copy, boolean discardsFirst) throws IOException {
        try (ReplicaFolder folder = ReplicaFolder.open(machine.disk(), SimulatedMachine.DATA)) {
            if (discardsFirst) {
                folder.discardLog();
            }
            folder.keepOnly(copy.parts().stream().map(LogCopy.Part::name).toList());
            for (LogCopy.Part part : copy.parts()) {
                try (DiskFile file = folder.receive(part.name())) {
                    ByteBuffer content = part.content().get();
                    file.write(content.duplicate(), 0);
                    file.resize(content.limit());
                    file.resize(part.fileBytes());
                    file.sync();
                }
            }
            folder.install();
        }
    }

    @Override
    public int nodeId() {
        return id;
    }

    @Override
    public CompletableFuture<ByteBuffer> read(long position, int skipBytes) {
        try {
            if (!isUp()) {
                throw new IOException("it is down");
            }
            return CompletableFuture.completedFuture(
                    FrameSource.answer(store.log(), store.committedEnd(), position, skipBytes));
        } catch (IOException e) {
            return CompletableFuture.failedFuture(e);
        }
    }

    @Override
    public void propose(LogMark frame) {}

    @Override
    public long retainedFrom() {
        return Long.MAX_VALUE;
    }

    @Override
    public CompletableFuture<List<Map<Long, ByteBuffer>>> copiesOf(List<Long> positions) {
        return CompletableFuture.completedFuture(List.of());
    }

    @Override
    public String toString() {
        return "node " + id
                + (isUp()
                        ? " (committed " + replica.committed() + ", end " + replica.end() + ", damaged segments "
                                + scrub.damagedSegments() + ")"
                        : " (down)");
    }
}
