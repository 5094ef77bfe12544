package io.tarry.store.memory;

/**
 * How much of the heap each kind of work may take. All shares stand here together, so that their sum can be seen to
 * leave room for the code, the fixed buffers and the garbage collector.
 *
 * <p>A limit decides what the broker accepts. It never applies to what is already stored.
 */
public record HeapLimits(long heapBytes) {
    /** The remedy for every limit that follows from the heap, to end a message with. */
    public static final String RAISE_HEAP = "give the broker more heap with -Xmx in TARRY_OPTS";

    public static HeapLimits ofThisJvm() {
        return new HeapLimits(Runtime.getRuntime().maxMemory());
    }

    /** Topics, producers, groups and all else that a {@link StateBudget} counts. */
    public long stateBytes() {
        return heapBytes / 4;
    }

    /** The requests that connections have decoded, and the answers that they have yet to send. */
    public long connectionBytes() {
        return heapBytes / 8;
    }

    /** How many connections there may be. Each has objects, buffers and allowances that no other limit counts. */
    public long connections() {
        return heapBytes / (64 * 1024);
    }

    /** Batches that were split or compressed again, on their way to the log. */
    public long rewriteBytes() {
        return heapBytes / 8;
    }

    /** The records of one compressed batch. Only one thread at a time inflates a large batch. */
    public long inflatedBatchBytes() {
        return heapBytes / 16;
    }

    /** The cancels and timer ids that the scheduler has yet to look up. */
    public long unresolvedIdBytes() {
        return heapBytes / 16;
    }

    /** Compaction's table of keys. */
    public long compactionBytes() {
        return heapBytes / 16;
    }

    public long fetchSessionBytes() {
        return heapBytes / 10;
    }

    /** The lists of batches in fetch answers that have not been sent yet. */
    public long fetchAnswerBytes() {
        return heapBytes / 32;
    }

    /** The bodies of HTTP requests and answers that are on their way. */
    public long httpBodyBytes() {
        return heapBytes / 16;
    }

    /**
     * One record, or one request's body, that the HTTP API turns into or out of JSON. That takes about eight times its
     * size.
     */
    public long jsonBytes() {
        return heapBytes / 48;
    }

    /** What one index may gather while its files cannot be written. */
    public long unwrittenIndexBytes() {
        return heapBytes / 64;
    }

    /** One cache that only saves time. */
    public long cacheBytes() {
        return heapBytes / 64;
    }
}
