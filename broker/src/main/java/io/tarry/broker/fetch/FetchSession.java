package io.tarry.broker.fetch;

import java.util.Collection;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.requests.FetchMetadata;

/**
 * A client's partitions, kept between fetches. A partition is <em>active</em> while it may have something to report,
 * and otherwise only watched, so a fetch costs by what has changed and not by what is subscribed.
 *
 * <p>One fetch at a time holds the session, and only its current thread touches the subscriptions.
 */
final class FetchSession {
    /** About the heap that a subscription takes beside the name of its topic. */
    private static final int CACHED_PARTITION_HEAP_BYTES = 432;

    private final int id;
    private final boolean usesTopicIds;
    private final Map<FetchQuery.Key, CachedPartition> cachedPartitions = new LinkedHashMap<>();
    private final Set<CachedPartition> active = new LinkedHashSet<>();

    /** Filled by the writer thread. A watch fires once, so this holds each subscription about once. */
    private final Queue<CachedPartition> changed = new ConcurrentLinkedQueue<>();

    private volatile Runnable onChange = () -> {};
    private volatile int size;
    private final AtomicLong heapBytes = new AtomicLong();

    // Guarded by this.
    private int nextEpoch = 1;
    private boolean inUse = true;
    private boolean closed;

    /** Opens a session that the caller holds. With an id of 0, it ends when it is released. */
    FetchSession(int id, FetchQuery query) {
        this.id = id;
        this.usesTopicIds = query.usesTopicIds();
        this.closed = id == FetchMetadata.INVALID_SESSION_ID;
        subscribe(query);
    }

    /** Takes hold of the session for its next fetch. */
    void resume(FetchQuery query) {
        synchronized (this) {
            if (closed || inUse || query.sessionEpoch() != nextEpoch) {
                throw Errors.INVALID_FETCH_SESSION_EPOCH.exception();
            }
            if (query.usesTopicIds() != usesTopicIds) {
                throw Errors.FETCH_SESSION_TOPIC_ID_ERROR.exception();
            }
            nextEpoch = FetchMetadata.nextEpoch(nextEpoch);
            inUse = true;
        }
        subscribe(query);
        for (FetchQuery.Key key : query.forgotten()) {
            CachedPartition forgotten = cachedPartitions.remove(key);
            if (forgotten != null) {
                heapBytes.addAndGet(-heapBytesOf(key));
                forgotten.cancel();
                active.remove(forgotten);
            }
        }
        size = cachedPartitions.size();
    }

    private void subscribe(FetchQuery query) {
        for (FetchQuery.Position position : query.positions()) {
            CachedPartition cachedPartition = cachedPartitions.computeIfAbsent(position.key(), key -> {
                heapBytes.addAndGet(heapBytesOf(key));
                return new CachedPartition(this, position);
            });
            cachedPartition.moveTo(position);
            active.add(cachedPartition);
        }
        size = cachedPartitions.size();
    }

    /**
     * The client chooses the names, whether or not such topics exist. The map's key and the last position each hold
     * one.
     */
    private static long heapBytesOf(FetchQuery.Key key) {
        return CACHED_PARTITION_HEAP_BYTES + 4L * key.topicName().length();
    }

    long heapBytes() {
        return heapBytes.get();
    }

    /** The id to answer with, which is 0 if the session will not go on. */
    synchronized int id() {
        return size == 0 || closed ? FetchMetadata.INVALID_SESSION_ID : id;
    }

    int size() {
        return size;
    }

    Collection<CachedPartition> all() {
        return cachedPartitions.values();
    }

    /** Those that may have something to report, the longest unserved first. */
    Set<CachedPartition> active() {
        return active;
    }

    /** Activates the subscriptions whose partitions have changed. */
    void collectChanges() {
        for (CachedPartition next; (next = changed.poll()) != null; ) {
            if (!next.isCancelled()) {
                active.add(next);
            }
        }
    }

    /** Watches each active partition, and lets those rest that have nothing to report. */
    void watchActive() {
        for (Iterator<CachedPartition> each = active.iterator(); each.hasNext(); ) {
            CachedPartition cachedPartition = each.next();
            cachedPartition.watch();
            if (!cachedPartition.hasUpdate()) {
                each.remove();
            }
        }
    }

    /** Any thread may call this. */
    void changed(CachedPartition cachedPartition) {
        changed.add(cachedPartition);
        onChange.run();
    }

    void onChange(Runnable action) {
        onChange = action;
    }

    /** Lets go of the session after a fetch. */
    synchronized void release() {
        onChange = () -> {};
        inUse = false;
        if (closed) {
            cachedPartitions.values().forEach(CachedPartition::cancel);
        } else {
            watchActive();
        }
    }

    /**
     * Lets go of the partitions of a log that has closed. The next fetch looks each of them up again by its name or id.
     */
    synchronized void forgetPartitions() {
        if (inUse) {
            closed = true; // Its fetch did not end in time. The client is told to open another session.
        } else {
            cachedPartitions.values().forEach(CachedPartition::forgetPartition);
            active.addAll(cachedPartitions.values());
        }
    }

    /** Any thread may call this. */
    synchronized void close() {
        closed = true;
        if (!inUse) {
            cachedPartitions.values().forEach(CachedPartition::cancel);
        }
    }
}
