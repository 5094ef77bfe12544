package io.tarry.broker.fetch;

import io.tarry.store.file.DamagedFileException;
import io.tarry.store.file.Lease;
import io.tarry.store.log.CommitLog;
import io.tarry.store.queue.ConsumeQueue;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Reads a partition's batches from the disk several at a time. Between them lie other partitions' batches, so read one
 * after another they would each wait for the disk, and each bring its neighbours along. Thread-safe.
 */
final class Prefetcher {
    private static final Logger LOG = LoggerFactory.getLogger(Prefetcher.class);
    /** Half of the reader threads stay free for other fetches. */
    private static final int MAX_HELPERS = 4;

    private static final int MAX_BATCHES = 1024;
    /** With less than this between its batches, a partition is served well by the kernel's own read-ahead. */
    private static final int DENSE_GAP_BYTES = 64 * 1024;

    private final CommitLog log;
    private final Executor readers;
    private final Semaphore helpers = new Semaphore(MAX_HELPERS);

    Prefetcher(CommitLog log, Executor readers) {
        this.log = log;
        this.readers = readers;
    }

    private record Range(long position, int bytes) {}

    /** Returns when about so many bytes from a slot on are in memory, or on their way. Call it on a reader thread. */
    void load(ConsumeQueue queue, long firstSlot, long endSlot, int wantedBytes) throws DamagedFileException {
        var ranges = new ArrayList<Range>();
        long bytes = 0;
        for (long slot = firstSlot; slot < endSlot && bytes < wantedBytes && ranges.size() < MAX_BATCHES; slot++) {
            queue.check(slot);
            ranges.add(new Range(queue.position(slot), queue.bytes(slot)));
            bytes += queue.bytes(slot);
        }
        if (ranges.isEmpty()
                || isDense(ranges, bytes)
                || log.isInMemory(ranges.get(ranges.size() / 2).position())) {
            return;
        }
        var next = new AtomicInteger();
        for (int helper = 1; helper < ranges.size() && helpers.tryAcquire(); helper++) {
            readers.execute(() -> help(ranges, next));
        }
        loadRest(ranges, next);
    }

    private static boolean isDense(List<Range> ranges, long bytes) {
        long span = ranges.get(ranges.size() - 1).position() - ranges.get(0).position();
        return ranges.size() > 1 && span - bytes < (long) DENSE_GAP_BYTES * ranges.size();
    }

    private void help(List<Range> ranges, AtomicInteger next) {
        try {
            loadRest(ranges, next);
        } catch (DamagedFileException e) {
            LOG.debug("Could not read ahead.", e); // The fetch reports it.
        } finally {
            helpers.release();
        }
    }

    private void loadRest(List<Range> ranges, AtomicInteger next) throws DamagedFileException {
        try (var lease = new Lease()) {
            for (int index; (index = next.getAndIncrement()) < ranges.size(); ) {
                log.load(ranges.get(index).position(), ranges.get(index).bytes(), lease);
            }
        }
    }
}
