package io.tarry.store.write;

import io.tarry.store.log.format.LogMark;
import java.util.concurrent.atomic.AtomicLong;

/**
 * The end and the commit index of a replicated log, which the writer thread and the replication threads share. Any
 * thread may read them.
 */
public final class ReplicationState {
    private final Quorum quorum;
    private final AtomicLong commitIndex = new AtomicLong();
    private volatile LogMark end = LogMark.START;

    public ReplicationState(Quorum quorum) {
        this.quorum = quorum;
    }

    Quorum quorum() {
        return quorum;
    }

    public LogMark end() {
        return end;
    }

    public void setEnd(LogMark mark) {
        end = mark;
    }

    public long commitIndex() {
        return commitIndex.get();
    }

    /** Raises the commit index to this index, and returns whether it was lower. */
    public boolean advanceCommitIndex(long index) {
        return commitIndex.getAndAccumulate(index, Math::max) < index;
    }
}
