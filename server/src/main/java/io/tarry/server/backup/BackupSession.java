package io.tarry.server.backup;

import io.tarry.store.codec.Checksum;
import io.tarry.store.env.Clock;
import io.tarry.store.file.DamagedFileException;
import io.tarry.store.log.CommitLog;
import io.tarry.store.replica.LogCopy;
import io.tarry.store.replica.PartReader;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.errors.InvalidRequestException;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/** One backup's view of the log: a {@link LogCopy}, and the file of it that is being read. Thread-safe. */
public final class BackupSession {
    private static final int PIECE_BYTES = 1 << 20;

    private final String id = UUID.randomUUID().toString();
    private final LogCopy copy;
    private final CommitLog log;
    private final Clock clock;

    private volatile long lastUsedNs;

    /** The last time at which the session was seen to hold no file that cleaning has deleted. */
    private volatile long holdStartNs;

    // Guarded by this.
    private @Nullable PartReader reader;
    private boolean closed;

    BackupSession(LogCopy copy, CommitLog log, Clock clock) {
        this.copy = copy;
        this.log = log;
        this.clock = clock;
        lastUsedNs = clock.monotonicNs();
        holdStartNs = lastUsedNs;
    }

    public String id() {
        return id;
    }

    public List<LogCopy.Part> parts() {
        return copy.parts();
    }

    /**
     * Chooses the file to read next, and returns where reading starts. That is after what the backup has kept of the file if it is unchanged, and
     * otherwise 0.
     */
    public synchronized int select(String name, int keptBytes, int tailChecksum) {
        noteUse();
        PartReader selected = parts().stream()
                .filter(part -> part.name().equals(name))
                .findAny()
                .orElseThrow(() -> new InvalidRequestException("The backup has no file of that name."))
                .reader()
                .get();
        selected.skipIfUnchanged(keptBytes, tailChecksum);
        reader = selected;
        return selected.at();
    }

    /** Returns {@code at}, the next piece of the chosen file, and the checksum of both. A piece with no bytes marks the end. */
    public synchronized byte[] read(int at) throws DamagedFileException {
        noteUse();
        PartReader open = reader;
        // A request that was repeated on its way must not be given the following piece.
        if (open == null || open.at() != at) {
            throw Errors.CORRUPT_MESSAGE.exception(
                    "A piece of the backup was asked for out of turn. Start the backup again.");
        }
        try {
            ByteBuffer piece = open.next(PIECE_BYTES);
            ByteBuffer answer = ByteBuffer.allocate(piece.limit() + 2 * Integer.BYTES)
                    .putInt(at)
                    .put(piece);
            return answer.putInt(Checksum.of(answer, 0, answer.position())).array();
        } catch (DamagedFileException e) {
            reader = null;
            var unused = log.damageAt(open.segmentStart().orElseThrow()); // In a cluster, this starts the repair.
            throw e;
        }
    }

    private void noteUse() {
        if (closed) {
            throw ended();
        }
        lastUsedNs = clock.monotonicNs();
    }

    static ApiException ended() {
        return Errors.NOT_LEADER_OR_FOLLOWER.exception(
                "The broker has ended this backup's view of the log. It has restarted or lost the lead, the backup was idle, or cleaning needed the space.");
    }

    Duration idleTime() {
        return Duration.ofNanos(clock.monotonicNs() - lastUsedNs);
    }

    void noteHoldsNoDeletedFiles() {
        holdStartNs = clock.monotonicNs();
    }

    /** Returns for how long the session has kept deleted files on the disk. */
    Duration holdTime() {
        return Duration.ofNanos(clock.monotonicNs() - holdStartNs);
    }

    synchronized void close() {
        closed = true;
        reader = null;
        copy.close();
    }
}
