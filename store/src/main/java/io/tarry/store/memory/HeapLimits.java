package io.tarry.store.memory;

/**
 * The share of the heap that each kind of work may use. All shares are defined here, so that a reader can check that
 * their sum leaves room for the code, the fixed buffers and the garbage collector.
 *
 * <p>A limit decides what the broker accepts. It never applies to what is already stored.
 *
 * @param replicas how many shards the node holds. A limit that each shard has for itself is divided among them.
 */
public record HeapLimits(long heapBytes, int replicas) {
    /** The advice that ends the error message of every limit that is derived from the heap size. */
    public static final String RAISE_HEAP = "give the broker more heap with -Xmx in TARRY_OPTS";

    public HeapLimits(long heapBytes) {
        this(heapBytes, 1);
    }

    public static HeapLimits ofThisJvm() {
        return new HeapLimits(Runtime.getRuntime().maxMemory());
    }

    /** The part of the heap from which one shard's own buffers and caches are sized. */
    public long shardBytes() {
        return heapBytes / replicas;
    }

    /** The most replicas that a node may be given. Each has buffers, caches and some 25 threads that no other limit counts. */
    public int maxReplicas() {
        return (int) Math.max(3, heapBytes / 16_000_000);
    }

    /** The limit for topics, producers, groups and all other state that a {@link StateBudget} counts. */
    public long stateBytes() {
        return heapBytes / 4;
    }

    /** The limit for the requests that connections have decoded, and the responses that they have not sent yet. */
    public long connectionBytes() {
        return heapBytes / 8;
    }

    /**
     * The maximum number of connections. Each one has objects, buffers and small allowances that no other limit counts.
     */
    public long connections() {
        return heapBytes / (64 * 1024);
    }

    /** The limit for batches that were split or recompressed, and are waiting to be appended. */
    public long rewriteBytes() {
        return heapBytes / 8;
    }

    /** The limit for the decompressed records of one batch. Only one thread at a time decompresses a large batch. */
    public long inflatedBatchBytes() {
        return heapBytes / 16;
    }

    /** The limit for the cancels and timer ids that the scheduler has not looked up yet. */
    public long unresolvedIdBytes() {
        return shardBytes() / 16;
    }

    /** The limit for compaction's table of keys. */
    public long compactionBytes() {
        return shardBytes() / 16;
    }

    public long fetchSessionBytes() {
        return heapBytes / 10;
    }

    /** The limit for the lists of batches in fetch responses that have not been sent yet. */
    public long fetchResponseBytes() {
        return heapBytes / 32;
    }

    /** The limit for the bodies of HTTP requests and responses that are in flight. */
    public long httpBodyBytes() {
        return heapBytes / 16;
    }

    /**
     * The limit for one record or one request body that the HTTP API converts to or from JSON. The conversion takes
     * about eight times that much heap.
     */
    public long jsonBytes() {
        return heapBytes / 48;
    }

    /** The limit for what one index keeps in memory while its files cannot be written. */
    public long unwrittenIndexBytes() {
        return shardBytes() / 64;
    }

    /** The number of producers that the relay uses at once. Each needs about 4 MiB while it forwards. */
    public int relayProducers() {
        return (int) Math.max(2, Math.min(64, shardBytes() / (32 << 20)));
    }

    /** The limit for any one cache that exists only for speed. */
    public long cacheBytes() {
        return shardBytes() / 64;
    }
}
