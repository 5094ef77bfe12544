package io.tarry.broker.metadata;

import io.tarry.broker.cluster.ShardDirectory;
import io.tarry.broker.cluster.ShardLayout;
import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;
import io.tarry.store.dispatch.StateMachine;
import io.tarry.store.log.format.Entry;
import io.tarry.store.log.format.EntryKind;
import io.tarry.store.log.format.Frame;
import io.tarry.store.log.format.FrameBuilder;
import java.util.EnumSet;
import java.util.NavigableMap;
import java.util.Set;
import java.util.concurrent.ConcurrentSkipListMap;

/**
 * The layout of the shards, and how much metadata this log has. On shard 0 the version counts the changes to the metadata, from the second shard
 * on. On any other shard it says how many of those have been copied. The writer thread changes it, and any thread may read it.
 *
 * <pre>
 * METADATA_VERSION  | version (8) | is whole (1) | copied everywhere through (8) |
 * snapshot          | version (8) | is whole (1) | layout | { version (8) | deleted topic (4) } ... |
 * </pre>
 */
public final class MetadataState implements StateMachine {
    static final int VERSION_ENTRY_BYTES = Frame.entryBytes(2 * Long.BYTES + 1);

    private static final Set<EntryKind> COPIED_KINDS = EnumSet.of(
            EntryKind.TOPIC,
            EntryKind.TOPIC_DELETED,
            EntryKind.BROKER_SETTINGS,
            EntryKind.GROUP_SETTINGS,
            EntryKind.USER,
            EntryKind.ACL,
            EntryKind.QUOTA,
            EntryKind.FEATURE_LEVEL,
            EntryKind.SHARD_LAYOUT);

    private final boolean isOrigin;
    private final ShardDirectory directory;

    /** The deleted topics that some shard may still have, by the version of their deletion. A shard never deletes a topic for its mere absence. */
    private final NavigableMap<Long, Integer> deletions = new ConcurrentSkipListMap<>();

    private volatile ShardLayout layout = ShardLayout.ONE_SHARD;
    private volatile Progress progress;

    /**
     * How far a shard has got.
     *
     * @param isWhole false until an image has been written to its end. Only another image, of at least this version, can complete it.
     */
    public record Progress(long version, boolean isWhole) {
        static Progress read(Decoder in) {
            return new Progress(in.getLong(), in.getByte() != 0);
        }

        Encoder write(Encoder out) {
            return out.putLong(version).putByte(isWhole ? 1 : 0);
        }

        boolean includes(long wanted) {
            return isWhole && version >= wanted;
        }
    }

    public MetadataState(int shard, ShardDirectory directory) {
        this.isOrigin = shard == 0;
        this.directory = directory;
        progress = new Progress(0, isOrigin);
    }

    public Progress progress() {
        return progress;
    }

    /** The layout as of this log's last committed entry. The node may know a newer one. */
    public ShardLayout layout() {
        return layout;
    }

    NavigableMap<Long, Integer> deletions() {
        return deletions;
    }

    /** Returns whether shard 0 counts an entry as a change, and sends it to the other shards. */
    boolean isCopied(Entry entry) {
        return layout.isSharded() && COPIED_KINDS.contains(entry.kind());
    }

    static void addVersion(FrameBuilder frame, Progress reached, long copiedEverywhere) {
        frame.add(
                EntryKind.METADATA_VERSION,
                0,
                0,
                reached.write(new Encoder()).putLong(copiedEverywhere).toBuffer());
        frame.requireFlush();
    }

    @Override
    public String name() {
        return "shards";
    }

    @Override
    public void apply(Entry entry) {
        if (entry.kind() == EntryKind.SHARD_LAYOUT) {
            adopt(ShardLayout.read(entry.body()));
        }
        if (entry.kind() == EntryKind.METADATA_VERSION) {
            Decoder in = entry.body();
            Progress reached = Progress.read(in);
            progress = reached.version() >= progress.version() ? reached : progress;
            deletions.headMap(in.getLong(), /* inclusive= */ true).clear();
        } else if (isOrigin && isCopied(entry)) {
            progress = new Progress(progress.version() + 1, /* isWhole= */ true);
            if (entry.kind() == EntryKind.TOPIC_DELETED) {
                deletions.put(progress.version(), entry.topic());
            }
        }
    }

    private void adopt(ShardLayout committed) {
        layout = committed;
        directory.layoutCommitted(committed);
    }

    @Override
    public boolean hasSection() {
        return layout.version() > 0 || progress.version() > 0;
    }

    @Override
    public void save(Encoder snapshot) {
        layout.write(progress.write(snapshot));
        deletions.forEach((version, topic) -> snapshot.putLong(version).putInt(topic));
    }

    @Override
    public void restore(Decoder snapshot) {
        progress = Progress.read(snapshot);
        adopt(ShardLayout.read(snapshot));
        while (snapshot.hasMore()) {
            deletions.put(snapshot.getLong(), snapshot.getInt());
        }
    }
}
