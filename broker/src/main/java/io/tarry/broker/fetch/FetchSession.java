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
 * A client's partitions, cached between fetches. A partition is <em>active</em> while it may have something to report.
 * The others are only watched for changes, so the cost of a fetch depends on how many partitions have changed, and not
 * on the size of the session.
 *
 * <p>One fetch at a time uses the session, and only the thread that is running that fetch touches the cached
 * partitions.
 */
final class FetchSession {
    /** The approximate heap that a cached partition takes, excluding its topic name. */
    private static final int CACHED_PARTITION_HEAP_BYTES = 432;

    private final int id;
    private final boolean usesTopicIds;
    private final Map<FetchQuery.Key, CachedPartition> cachedPartitions = new LinkedHashMap<>();
    private final Set<CachedPartition> active = new LinkedHashSet<>();

    /**
     * The partitions that have changed, added by the writer thread. A watch fires only once, so a partition appears
     * here about once at most.
     */
    private final Queue<CachedPartition> changed = new ConcurrentLinkedQueue<>();

    private volatile Runnable onChange = () -> {};
    private volatile int size;
    private final AtomicLong heapBytes = new AtomicLong();

    // Guarded by this.
    private int nextEpoch = 1;
    private boolean inUse = true;
    private boolean closed;

    /** Opens a session that is in use by the caller. A session with id 0 closes when it is released. */
    FetchSession(int id, FetchQuery query) {
        this.id = id;
        this.usesTopicIds = query.usesTopicIds();
        this.closed = id == FetchMetadata.INVALID_SESSION_ID;
        subscribe(query);
    }

    /** Reserves the session for its next fetch, and applies the partitions that the request adds, moves and forgets. */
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
     * Counts the topic name too, because a client can send any name, even of a topic that does not exist. The map's key
     * and the last position each keep a copy of it.
     */
    private static long heapBytesOf(FetchQuery.Key key) {
        return CACHED_PARTITION_HEAP_BYTES + 4L * key.topicName().length();
    }

    long heapBytes() {
        return heapBytes.get();
    }

    /** The session id for the response, which is 0 if the session will not continue. */
    synchronized int id() {
        return size == 0 || closed ? FetchMetadata.INVALID_SESSION_ID : id;
    }

    int size() {
        return size;
    }

    Collection<CachedPartition> all() {
        return cachedPartitions.values();
    }

    /** The partitions that may have something to report, least recently served first. */
    Set<CachedPartition> active() {
        return active;
    }

    /** Activates the cached partitions that have changed. */
    void collectChanges() {
        for (CachedPartition next; (next = changed.poll()) != null; ) {
            if (!next.isCancelled()) {
                active.add(next);
            }
        }
    }

    /** Watches each active partition, and deactivates those that have nothing to report. */
    void watchActive() {
        for (Iterator<CachedPartition> each = active.iterator(); each.hasNext(); ) {
            CachedPartition cachedPartition = each.next();
            cachedPartition.watch();
            if (!cachedPartition.hasUpdate()) {
                each.remove();
            }
        }
    }

    /** Notes that a partition has changed, and wakes the waiting fetch. Any thread may call this. */
    void changed(CachedPartition cachedPartition) {
        changed.add(cachedPartition);
        onChange.run();
    }

    void onChange(Runnable action) {
        onChange = action;
    }

    /** Releases the session after a fetch. */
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
     * Drops the references to the partitions of a log that has closed. The next fetch looks each partition up again by
     * name or id.
     */
    synchronized void forgetPartitions() {
        if (inUse) {
            closed = true; // Its fetch outlasted the log. The client gets a session error, and opens a new session.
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
