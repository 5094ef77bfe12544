package io.tarry.store.hash;

import io.tarry.store.codec.Decoder;
import io.tarry.store.dispatch.IndexTaskQueue;
import io.tarry.store.dispatch.LogIndex;
import io.tarry.store.env.Agent;
import io.tarry.store.env.Environment;
import io.tarry.store.env.IoTask;
import io.tarry.store.file.DamagedFileException;
import io.tarry.store.sorted.IndexStorage;
import io.tarry.store.sorted.RunSet;
import java.io.IOException;
import java.io.SyncFailedException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.errors.KafkaStorageException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A {@link HashIndex} from hashes to log positions, with a thread of its own that other threads post tasks to. It is for lookups that the broker
 * can do without. If its files cannot be written, it turns itself off until the next start, and the broker goes on.
 */
public final class BackgroundHashIndex extends Agent implements AutoCloseable {
    /** Appends pause while tasks of this total weight are waiting. */
    public static final int FULL_WEIGHT = 128 * 1024;

    private static final Logger LOG = LoggerFactory.getLogger(BackgroundHashIndex.class);

    private final String description;
    private final Path folder;
    private final HashIndex hashes;
    private final IndexTaskQueue taskQueue;

    /** Why the index is off, or null if it is on. */
    private volatile @Nullable String offBecause;

    /** Creates the index in the folder called {@code name}. Messages call it by its description, such as "key index". */
    public BackgroundHashIndex(
            IndexStorage store, Environment env, String name, String description, HashIndex.Liveness liveness) {
        this.description = description;
        this.folder = store.indexFolder(name);
        this.hashes = new HashIndex(store, env, name, liveness);
        this.taskQueue = new IndexTaskQueue(FULL_WEIGHT, store::wakeWriter);
    }

    /** Runs a task on the index's thread, unless the index is off by then. Only such a task may call {@link #add}. */
    public void update(int weight, IoTask task) {
        post(weight, () -> {
            if (!isOff()) {
                task.run();
            }
        });
    }

    public void add(long hash, long position) {
        if (!isOff()) {
            hashes.add(hash, position);
            if (hashes.isOverloaded()) {
                turnOff("its files in " + folder + " cannot be written");
            }
        }
    }

    /** Completes with up to {@code limit} distinct positions that may belong to the hash, in order, after all tasks that were posted before. */
    public CompletableFuture<List<Long>> find(long hash, long fromPosition, int limit) {
        var found = new CompletableFuture<List<Long>>();
        post(0, () -> {
            String reason = offBecause;
            if (reason != null) {
                found.completeExceptionally(new KafkaStorageException(offMessage(reason)));
                return;
            }
            var positions = new LinkedHashSet<Long>();
            try {
                hashes.visit(hash, fromPosition, position -> !positions.add(position) || positions.size() < limit);
                found.complete(List.copyOf(positions));
            } catch (DamagedFileException e) {
                found.completeExceptionally(e);
            }
        });
        return found;
    }

    /** Makes the index drop the positions that cleaning has removed from the log. */
    public void sweep() {
        post(0, hashes::sweepSoon);
    }

    public boolean isOff() {
        return offBecause != null;
    }

    private void turnOff(String reason) {
        offBecause = reason;
        hashes.close();
        LOG.error("{} Records are still stored and served.", offMessage(reason));
    }

    private String offMessage(String reason) {
        return "The %s is off, because %s. Mend that and restart the broker, which rebuilds the index."
                .formatted(description, reason);
    }

    private void post(int weight, IoTask task) {
        taskQueue.post(weight, task);
        wake();
    }

    @Override
    public long work() throws IOException {
        taskQueue.drain();
        if (hashes.maintain()) {
            return BUSY;
        }
        return hashes.hasUnwrittenTables() ? RunSet.RETRY_NS : IDLE;
    }

    // The next five methods do what those of a LogIndex do, for the LogIndex that feeds this one.

    public CompletableFuture<LogIndex.Capture> capture() {
        var indexCapture = new CompletableFuture<LogIndex.Capture>();
        post(0, () -> indexCapture.complete(isOff() ? new IncompleteCapture() : hashes.capture()));
        return indexCapture;
    }

    public boolean isBehind() {
        return taskQueue.isFull();
    }

    public void catchUp() throws IOException {
        taskQueue.drain();
    }

    public void load(Decoder manifest) throws IOException {
        hashes.load(manifest);
    }

    public void clear() throws SyncFailedException {
        try {
            hashes.clear();
        } catch (SyncFailedException e) {
            throw e;
        } catch (IOException e) {
            turnOff("its folder cannot be used (" + e + ")");
        }
    }

    @Override
    public void close() {
        hashes.close();
    }

    private static final class IncompleteCapture implements LogIndex.Capture {
        @Override
        public ByteBuffer sync() {
            throw new IllegalStateException("An incomplete index has no manifest");
        }

        @Override
        public boolean isComplete() {
            return false;
        }
    }
}
