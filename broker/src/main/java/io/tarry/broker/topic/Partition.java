package io.tarry.broker.topic;

import io.tarry.broker.producer.ProducerBatch;
import io.tarry.broker.producer.ProducerHistory;
import io.tarry.broker.producer.ProducerStates;
import io.tarry.scheduler.entry.TimerEntry;
import io.tarry.scheduler.release.TargetPartition;
import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;
import io.tarry.store.log.format.Entry;
import io.tarry.store.log.format.EntryKind;
import io.tarry.store.log.format.Frame;
import io.tarry.store.log.format.FrameBuilder;
import io.tarry.store.log.format.QueueId;
import io.tarry.store.record.Batch;
import java.nio.ByteBuffer;
import java.util.LinkedHashSet;
import java.util.Set;
import org.apache.kafka.common.compress.Compression;
import org.apache.kafka.common.record.TimestampType;
import org.apache.kafka.common.record.internal.CompressionType;
import org.jspecify.annotations.Nullable;

/**
 * A partition's offsets and producers. Any thread may read the committed offsets and watch for changes. The writer
 * thread owns the producers and the appended offsets, which may be ahead of the committed ones.
 *
 * <p>Every shard knows every partition. One that is not {@linkplain #isLocal local} stays empty here.
 */
public final class Partition implements TargetPartition {
    /** The body of a {@link EntryKind#START_OFFSET} entry is the offset. */
    public static final int START_OFFSET_ENTRY_BYTES = Frame.entryBytes(Long.BYTES);

    /** The body of a {@link EntryKind#SEQUENCE} entry is a {@link ProducerBatch}, and its base offset if it has one. */
    public static final int SEQUENCE_ENTRY_BYTES = Frame.entryBytes(ProducerBatch.BYTES + Long.BYTES);

    /** Is notified once, at the partition's next change. */
    public interface Watcher {
        /** Called on the writer thread, so it must not block. */
        void partitionChanged();
    }

    private final Topic topic;
    private final int index;
    private final int shard;
    private volatile long startOffset;
    private volatile long endOffset;

    /** Written after the end offset, so that it is never above the end offset. It may be below the start offset. */
    private volatile long stableOffset;

    private volatile long lastAbortOffset = -1;

    /** Guarded by this. Null when there are no watchers, so that the writer thread can skip the lock. */
    private volatile @Nullable Set<Watcher> watchers;

    private long appendedStartOffset;
    private long appendedEndOffset;
    private long unflushedRecords;
    private @Nullable ProducerStates producers;

    Partition(Topic topic, int index) {
        this.topic = topic;
        this.index = index;
        this.shard = topic.definition().placement().shardOf(index);
    }

    public Topic topic() {
        return topic;
    }

    public int index() {
        return index;
    }

    /** The shard whose log has the partition's records. */
    public int shard() {
        return shard;
    }

    public boolean isLocal() {
        return shard == topic.owner().shard();
    }

    public QueueId id() {
        return new QueueId(topic.number(), index);
    }

    public long startOffset() {
        return startOffset;
    }

    /** The high watermark: the offset after the last committed record. */
    public long endOffset() {
        return endOffset;
    }

    /**
     * The last stable offset, below which no transaction is open. Read it before the end offset, or it could be the
     * higher of the two.
     */
    public long stableOffset() {
        return Math.max(startOffset, stableOffset);
    }

    /**
     * The offset of the last marker that aborted any record, or -1. It lets most reads skip the queue of aborted
     * ranges.
     */
    public long lastAbortOffset() {
        return lastAbortOffset;
    }

    /**
     * Registers a watcher for the next change. A change just before this call is not reported, so check the offsets
     * again afterwards.
     */
    public synchronized void watch(Watcher watcher) {
        Set<Watcher> all = watchers == null ? new LinkedHashSet<>(2) : watchers;
        all.add(watcher);
        watchers = all;
    }

    public synchronized void unwatch(Watcher watcher) {
        Set<Watcher> all = watchers;
        if (all != null && all.remove(watcher) && all.isEmpty()) {
            watchers = null;
        }
    }

    void notifyWatchers() {
        if (watchers != null) {
            takeWatchers().forEach(Watcher::partitionChanged);
        }
    }

    private synchronized Set<Watcher> takeWatchers() {
        Set<Watcher> all = watchers;
        watchers = null;
        return all == null ? Set.of() : all;
    }

    // The following methods are for commands, and run on the writer thread.

    /** False once the topic's deletion is appended, even if it has not committed. Always false on another shard than its own. */
    public boolean acceptsWrites() {
        return isLocal() && topic.owner().acceptsWrites(topic);
    }

    /** The offset that the next appended record gets. */
    public long appendedEndOffset() {
        return appendedEndOffset;
    }

    /** Frees the memory of the producers that have expired. */
    public void forgetExpiredProducers(long nowMs) {
        if (producers != null) {
            producers.forgetExpired(nowMs);
            producers = producers.isEmpty() ? null : producers;
        }
    }

    public ProducerStates producers() {
        if (producers == null) {
            producers = topic.owner().newProducers();
        }
        return producers;
    }

    @Override
    public long append(FrameBuilder frame, ByteBuffer batch) {
        if (!acceptsWrites()) {
            return -1;
        }
        long baseOffset = appendedEndOffset;
        int records = Batch.count(batch, 0);
        frame.addBatch(topic.number(), index, batch, baseOffset);
        if (Batch.isTransactional(batch, 0)) {
            producers().appendedInTransaction(batch, baseOffset, frame.appendTimeMs());
        }
        appendedEndOffset += records;
        countTowardsFlush(frame, records);
        return baseOffset;
    }

    /**
     * Appends the sequence numbers of a producer's batch as a separate entry, for a batch that is not stored in one
     * piece.
     */
    public void appendSequence(FrameBuilder frame, ProducerBatch sender, long baseOffset) {
        Encoder body = sender.write(new Encoder());
        if (baseOffset != ProducerHistory.DELAYED) {
            body.putLong(baseOffset);
        }
        frame.add(EntryKind.SEQUENCE, topic.number(), index, body.toBuffer());
    }

    /**
     * Deletes the records below the offset, unless the start offset is already that high. Returns the resulting start
     * offset.
     */
    public long raiseStartOffset(FrameBuilder frame, long offset) {
        if (offset > appendedStartOffset && acceptsWrites()) {
            frame.add(
                    EntryKind.START_OFFSET,
                    topic.number(),
                    index,
                    new Encoder(Long.BYTES).putLong(offset).toBuffer());
            appendedStartOffset = offset;
        }
        return appendedStartOffset;
    }

    /** Makes the frame wait for the disk if these records reach the topic's {@code flush.messages}. */
    public void countTowardsFlush(FrameBuilder frame, int records) {
        unflushedRecords += records;
        if (unflushedRecords >= topic.policy().flushRecords()) {
            unflushedRecords = 0;
            frame.requireFlush();
        }
    }

    @Override
    public int maxBatchBytes() {
        return topic.policy().maxBatchBytes();
    }

    @Override
    public TimestampType timestampType() {
        return topic.policy().timestampType();
    }

    @Override
    public Compression compressionFor(CompressionType producerCodec) {
        return topic.policy().compressionFor(producerCodec);
    }

    // The following methods apply committed entries, and run on the writer thread.

    void applyBatch(Entry entry) {
        ByteBuffer buffer = entry.buffer();
        int at = entry.bodyAt();
        ProducerBatch sent = ProducerBatch.of(buffer, at);
        if (sent != null) {
            producers().committed(sent, Batch.baseOffset(buffer, at), entry.appendTimeMs());
        }
        if (Batch.isTransactional(buffer, at)) {
            producers().committedInTransaction(buffer, at, entry.appendTimeMs());
        }
        publishEnd(Batch.lastOffset(buffer, at) + 1);
        notifyWatchers();
    }

    private void publishEnd(long offset) {
        endOffset = offset;
        stableOffset = producers == null
                ? offset
                : Math.min(offset, producers.committedTransactions().firstOffset());
    }

    void applyTimer(Entry entry) {
        publishEnd(TimerEntry.of(entry).handle().offset() + 1);
        notifyWatchers();
    }

    void applyAbort(Entry entry) {
        lastAbortOffset = entry.body().getLong();
    }

    void applySequence(Entry entry) {
        Decoder body = entry.body();
        producers()
                .committed(
                        ProducerBatch.read(body),
                        body.hasMore() ? body.getLong() : ProducerHistory.DELAYED,
                        entry.appendTimeMs());
    }

    void applyStartOffset(Entry entry) {
        startOffset = entry.body().getLong();
        notifyWatchers();
    }

    void leadershipBegan() {
        appendedStartOffset = startOffset;
        appendedEndOffset = endOffset;
        if (producers != null) {
            producers.leadershipBegan();
        }
    }

    void deleted() {
        if (producers != null) {
            producers.forgetAll();
        }
        notifyWatchers();
    }

    void save(Encoder out, long logTimeMs) {
        forgetExpiredProducers(logTimeMs);
        out.putLong(startOffset).putLong(endOffset).putLong(lastAbortOffset).putByte(producers == null ? 0 : 1);
        if (producers != null) {
            producers.save(out, logTimeMs);
        }
    }

    void restore(Decoder in) {
        startOffset = in.getLong();
        long end = in.getLong();
        lastAbortOffset = in.getLong();
        if (in.getByte() != 0) {
            producers().restore(in);
        }
        publishEnd(end);
    }

    @Override
    public String toString() {
        return topic.name() + "-" + index;
    }
}
