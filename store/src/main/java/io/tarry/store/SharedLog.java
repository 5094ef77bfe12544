package io.tarry.store;

import io.tarry.store.log.LogMark;
import java.util.concurrent.atomic.AtomicLong;

/** Where a replicated log stands. The writer and the cluster's threads meet here, and any thread may read. */
final class SharedLog {
    private final Quorum quorum;
    private final AtomicLong agreedIndex = new AtomicLong();
    private volatile LogMark end = LogMark.START;

    SharedLog(Quorum quorum) {
        this.quorum = quorum;
    }

    Quorum quorum() {
        return quorum;
    }

    LogMark end() {
        return end;
    }

    void endsAt(LogMark mark) {
        end = mark;
    }

    long agreedIndex() {
        return agreedIndex.get();
    }

    /** Returns whether that is news. */
    boolean agreeThrough(long index) {
        return agreedIndex.getAndAccumulate(index, Math::max) < index;
    }
}
