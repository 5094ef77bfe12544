package io.tarry.coordinator.share.state;

import io.tarry.broker.topic.Partition;
import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;
import io.tarry.store.dispatch.StateMachine;
import io.tarry.store.log.format.Entry;
import io.tarry.store.log.format.EntryKind;
import io.tarry.store.log.format.Frame;
import io.tarry.store.log.format.FrameBuilder;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * The committed state of all share partitions, and the encoding of the log entries that change it. The writer thread
 * applies the entries; any thread may read the state.
 *
 * <pre>
 * SHARE_RESET     | groupId | { topic (4) | partition (4) | startOffset (8) } ... |
 * SHARE_REMOVED   | groupId | { topic (4) | partition (4) } ... |
 * SHARE_PROGRESS  | groupId | startOffset (8) | range ... |                    The entry's header names the partition.
 * snapshot        | { groupId | topic (4) | partition (4) | nextOffset (8) | count (4) | range ... } ... |
 * </pre>
 */
public final class ShareStateLog implements StateMachine {
    private static final int MAX_BYTES_PER_CHAR = 3;
    private static final int RESET_BYTES = 2 * Integer.BYTES + Long.BYTES;

    private final Map<ShareKey, ShareProgress> partitions = new ConcurrentHashMap<>();

    /** A live, unmodifiable view. */
    public Map<ShareKey, ShareProgress> partitions() {
        return Collections.unmodifiableMap(partitions);
    }

    /** The maximum size of an entry that resets or removes this many partitions. */
    public static int resetBytes(String groupId, int partitionCount) {
        return headBytes(groupId) + partitionCount * RESET_BYTES;
    }

    public static int progressBytes(String groupId, int rangeCount) {
        return headBytes(groupId) + Long.BYTES + rangeCount * OffsetRange.BYTES;
    }

    private static int headBytes(String groupId) {
        return Frame.entryBytes(Integer.BYTES + MAX_BYTES_PER_CHAR * groupId.length());
    }

    public static void addReset(FrameBuilder frame, String groupId, Map<Partition, Long> startOffsets) {
        Encoder body = new Encoder().putString(groupId);
        startOffsets.forEach(
                (partition, offset) -> body.putInt(partition.topic().number())
                        .putInt(partition.index())
                        .putLong(offset));
        frame.add(EntryKind.SHARE_RESET, 0, 0, body.toBuffer());
    }

    public static void addRemoval(FrameBuilder frame, String groupId, Collection<Partition> removed) {
        Encoder body = new Encoder().putString(groupId);
        removed.forEach(partition -> body.putInt(partition.topic().number()).putInt(partition.index()));
        frame.add(EntryKind.SHARE_REMOVED, 0, 0, body.toBuffer());
    }

    /**
     * Adds an entry with the start offset, below which everything is finished, and the new state of the changed ranges.
     */
    public static void addProgress(
            FrameBuilder frame, ShareKey key, long startOffset, Collection<OffsetRange> changed) {
        Encoder body = new Encoder().putString(key.groupId()).putLong(startOffset);
        for (OffsetRange range : changed) {
            if (range.end() > startOffset) {
                range.write(body);
            }
        }
        frame.add(EntryKind.SHARE_PROGRESS, key.topicNumber(), key.index(), body.toBuffer());
    }

    @Override
    public String name() {
        return "share-partitions";
    }

    @Override
    public void apply(Entry entry) {
        switch (entry.kind()) {
            case SHARE_PROGRESS -> applyProgress(entry);
            case SHARE_RESET -> {
                Decoder in = entry.body();
                for (String groupId = in.getString(); in.hasMore(); ) {
                    partitions.put(new ShareKey(groupId, in.getInt(), in.getInt()), new ShareProgress(in.getLong()));
                }
            }
            case SHARE_REMOVED -> {
                Decoder in = entry.body();
                for (String groupId = in.getString(); in.hasMore(); ) {
                    partitions.remove(new ShareKey(groupId, in.getInt(), in.getInt()));
                }
            }
            case TOPIC_DELETED -> partitions.keySet().removeIf(key -> key.topicNumber() == entry.topic());
            default -> {}
        }
    }

    private void applyProgress(Entry entry) {
        Decoder in = entry.body();
        ShareProgress progress = partitions.get(new ShareKey(in.getString(), entry.topic(), entry.partition()));
        if (progress != null) { // A repair may have removed the entry that created this share partition.
            progress.finishBelow(in.getLong());
            while (in.hasMore()) {
                progress.set(OffsetRange.read(in));
            }
        }
    }

    @Override
    public void save(Encoder snapshot) {
        partitions.forEach((key, progress) -> {
            List<OffsetRange> ranges = progress.unfinished();
            snapshot.putString(key.groupId()).putInt(key.topicNumber()).putInt(key.index());
            snapshot.putLong(progress.nextOffset()).putInt(ranges.size());
            ranges.forEach(range -> range.write(snapshot));
        });
    }

    @Override
    public void restore(Decoder snapshot) {
        while (snapshot.hasMore()) {
            var key = new ShareKey(snapshot.getString(), snapshot.getInt(), snapshot.getInt());
            var progress = new ShareProgress(snapshot.getLong());
            for (int left = snapshot.getInt(); left > 0; left--) {
                progress.set(OffsetRange.read(snapshot));
            }
            partitions.put(key, progress);
        }
    }
}
