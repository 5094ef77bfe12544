package io.tarry.store.write;

import io.tarry.store.log.format.LogMark;
import java.util.concurrent.atomic.AtomicLong;

/** Where a replicated log stands. The writer and the cluster's threads meet here, and any thread may read. */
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

    /** Returns whether that is news. */
    public boolean advanceCommitIndex(long index) {
        return commitIndex.getAndAccumulate(index, Math::max) < index;
    }
}
