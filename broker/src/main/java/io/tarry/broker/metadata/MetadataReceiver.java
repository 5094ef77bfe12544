package io.tarry.broker.metadata;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.tarry.broker.topic.TopicCopier;
import io.tarry.broker.topic.TopicDefinition;
import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;
import io.tarry.store.command.FunctionCommand;
import io.tarry.store.command.WriteQueue;
import io.tarry.store.dispatch.LeaderListener;
import io.tarry.store.log.format.Entry;
import io.tarry.store.log.format.EntryKind;
import io.tarry.store.log.format.FrameBuilder;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.protocol.Errors;

/**
 * On the leader of a shard other than 0, writes the metadata that shard 0 sends into this shard's log. An update that is old, repeated or out of
 * order changes nothing. The answer says how far the shard has got, so that the sender can go on from there. Thread-safe.
 *
 * <pre>
 * COPY_METADATA  | 0 | count (4) | change ... |   or   | 1 | image |
 * answer         | version (8) | is whole (1) |
 * </pre>
 */
public final class MetadataReceiver implements LeaderListener {
    static final int CHANGES = 0;
    static final int IMAGE = 1;

    private static final int MAX_WRITE_BYTES = 1 << 20;

    /**
     * The changes that an update needs.
     *
     * @param writeNumber how many writes had been appended when it was worked out. It is void if another gets in between.
     */
    private record Plan(List<MetadataChange> changes, boolean isImage, long writeNumber) {}

    private final WriteQueue writes;
    private final WholeMetadata metadata;
    private final TopicCopier topics;

    // Owned by the writer thread.
    private long writeCount;
    private long committedWriteCount;

    public MetadataReceiver(WriteQueue writes, WholeMetadata metadata) {
        this.writes = writes;
        this.metadata = metadata;
        this.topics = new TopicCopier(metadata.topics());
    }

    public CompletableFuture<Encoder> receive(Decoder update) {
        return FunctionCommand.submit(writes, 0, frame -> plan(update))
                .thenCompose(this::write)
                .thenApply(done -> metadata.state().progress().write(new Encoder()));
    }

    private Plan plan(Decoder update) {
        MetadataState.Progress own = metadata.state().progress();
        // An image is compared with the committed tables, so no earlier write may still be on its way.
        if (committedWriteCount != writeCount) {
            throw busy();
        }
        if (update.getByte() == IMAGE) {
            long version = update.getLong();
            boolean isNewer = version >= own.version() && !own.includes(version);
            return new Plan(
                    isNewer ? metadata.changesToMatch(version, update) : List.of(), /* isImage= */ true, writeCount);
        }
        List<MetadataChange> missing = update.getList(MetadataChange::read).stream()
                .filter(change -> change.version() > own.version())
                .toList();
        boolean continues =
                own.isWhole() && !missing.isEmpty() && missing.get(0).version() == own.version() + 1;
        return new Plan(continues ? missing : List.of(), /* isImage= */ false, writeCount);
    }

    /** Writes as many changes as fit in a frame, together with the version that they reach, and then the rest. */
    private CompletableFuture<Boolean> write(Plan plan) {
        List<MetadataChange> changes = plan.changes();
        if (changes.isEmpty()) {
            return completedFuture(true);
        }
        int roomBytes = Math.min(MAX_WRITE_BYTES, writes.maxEntryBytes());
        int bytes = MetadataState.VERSION_ENTRY_BYTES + changes.get(0).maxEntryBytes();
        int count = 1;
        for (; count < changes.size() && bytes + changes.get(count).maxEntryBytes() <= roomBytes; count++) {
            bytes += changes.get(count).maxEntryBytes();
        }
        List<MetadataChange> first = changes.subList(0, count);
        var rest = new Plan(changes.subList(count, changes.size()), plan.isImage(), plan.writeNumber() + 1);
        return FunctionCommand.submit(writes, bytes, frame -> {
                    if (writeCount != plan.writeNumber()) {
                        throw busy();
                    }
                    first.forEach(change -> copy(frame, change));
                    MetadataState.addVersion(
                            frame,
                            new MetadataState.Progress(
                                    first.get(first.size() - 1).version(),
                                    !plan.isImage() || rest.changes().isEmpty()),
                            0);
                    writeCount++;
                    return rest;
                })
                .thenCompose(this::write);
    }

    private void copy(FrameBuilder frame, MetadataChange change) {
        switch (change.kind()) {
            case TOPIC -> topics.define(frame, TopicDefinition.read(change.topic(), new Decoder(change.body())));
            case TOPIC_DELETED -> topics.delete(frame, change.topic());
            default -> frame.add(change.kind(), 0, 0, change.body().duplicate());
        }
    }

    @Override
    public void leadershipBegan() {}

    @Override
    public void committed(Entry entry) {
        if (entry.kind() == EntryKind.METADATA_VERSION) {
            committedWriteCount++;
        }
    }

    private static ApiException busy() {
        return Errors.REQUEST_TIMED_OUT.exception("The shard is still writing earlier metadata.");
    }
}
