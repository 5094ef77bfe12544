package io.tarry.broker.producer;

import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;
import io.tarry.store.command.FunctionCommand;
import io.tarry.store.command.WriteQueue;
import io.tarry.store.dispatch.StateMachine;
import io.tarry.store.log.format.Entry;
import io.tarry.store.log.format.EntryKind;
import io.tarry.store.log.format.Frame;
import io.tarry.store.log.format.FrameBuilder;
import java.util.concurrent.CompletableFuture;

/**
 * Allocates producer ids. Ids are reserved in blocks, and a block is flushed before any client sees one of its ids, so
 * no id is given out twice even after a power cut. A {@link EntryKind#PRODUCER_IDS} entry stores the end of the last
 * block. Each shard has a range of its own, so the leader of any can give out ids. Owned by the writer thread.
 */
public final class ProducerIds implements StateMachine {
    public static final int ENTRY_BYTES = Frame.entryBytes(Long.BYTES);

    private static final int BLOCK_IDS = 1000;

    /** This keeps every id below 2^53, so that clients in JavaScript can hold it. */
    private static final int SHARD_SHIFT = 44;

    private final long rangeStart;

    private final WriteQueue writes;
    private long committedEnd;
    private long appendedEnd;
    private long next;

    public ProducerIds(int shard, WriteQueue writes) {
        rangeStart = (long) shard << SHARD_SHIFT;
        committedEnd = rangeStart;
        this.writes = writes;
    }

    /** Allocates an id. Any thread may call this. */
    public CompletableFuture<Long> allocate() {
        return FunctionCommand.submit(writes, ENTRY_BYTES, this::take);
    }

    /** Allocates an id within another command, which must have reserved {@link #ENTRY_BYTES} in the frame. */
    public long take(FrameBuilder frame) {
        if (next == appendedEnd) {
            reserveUpTo(frame, appendedEnd + BLOCK_IDS);
        }
        return next++;
    }

    /** Skips this many ids from the start of the shard's range. Any thread may call this. */
    public CompletableFuture<?> skipTo(long count) {
        return FunctionCommand.submit(writes, ENTRY_BYTES, frame -> {
            reserveUpTo(frame, Math.max(appendedEnd, rangeStart + count));
            next = appendedEnd;
            return next;
        });
    }

    private void reserveUpTo(FrameBuilder frame, long end) {
        appendedEnd = end;
        frame.add(EntryKind.PRODUCER_IDS, 0, 0, new Encoder().putLong(end).toBuffer());
        frame.requireFlush();
    }

    @Override
    public String name() {
        return "producer-ids";
    }

    @Override
    public void apply(Entry entry) {
        if (entry.kind() == EntryKind.PRODUCER_IDS) {
            committedEnd = entry.body().getLong();
        }
    }

    @Override
    public void leadershipBegan() {
        appendedEnd = committedEnd;
        next = committedEnd;
    }

    @Override
    public void save(Encoder snapshot) {
        snapshot.putLong(committedEnd);
    }

    @Override
    public void restore(Decoder snapshot) {
        committedEnd = snapshot.getLong();
    }
}
