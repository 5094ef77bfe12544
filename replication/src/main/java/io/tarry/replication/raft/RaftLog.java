package io.tarry.replication.raft;

import com.alipay.sofa.jraft.entity.EnumOutter.EntryType;
import com.alipay.sofa.jraft.entity.LogEntry;
import com.alipay.sofa.jraft.entity.LogId;
import com.alipay.sofa.jraft.option.LogStorageOptions;
import com.alipay.sofa.jraft.storage.LogStorage;
import io.tarry.replication.net.Voter;
import io.tarry.store.codec.Encoder;
import io.tarry.store.log.format.EntryKind;
import io.tarry.store.log.format.LogMark;
import io.tarry.store.replica.Replica;
import java.io.IOException;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Presents the CommitLog to the Raft engine as its log storage. To the engine the log never loses its beginning, so the
 * engine takes no snapshots. It is {@link RaftRpcClient} that notices when a follower needs frames which have been
 * cleaned. The engine's disk thread changes this log, and any thread may read it.
 */
final class RaftLog implements LogStorage {
    private static final long NEVER_LED = -1;

    private final Replica replica;
    private final ConfigurationHistory configurations;
    private final Consumer<Exception> onFailure;

    /** The frames of those requests from the leader that the engine has not answered yet. */
    private final Queue<ReceivedFrames> receivedFrames = new ConcurrentLinkedQueue<>();

    // This field and the next are guarded by this object's lock.
    private LogId committedEntry = new LogId();
    private long storedIndex;
    private volatile long ledTerm = NEVER_LED;

    RaftLog(Replica replica, ConfigurationHistory configurations, Consumer<Exception> onFailure) {
        this.replica = replica;
        this.configurations = configurations;
        this.onFailure = onFailure;
        this.storedIndex = replica.end().frameIndex();
    }

    Queue<ReceivedFrames> receivedFrames() {
        return receivedFrames;
    }

    /**
     * Returns whether this node has led since its store was opened. If so, the store cannot take another leader's
     * frames.
     */
    boolean hasLed() {
        return ledTerm != NEVER_LED;
    }

    /**
     * Lets the writer thread start to append, provided that the log's last frame is of this term. Returns whether it
     * was.
     */
    synchronized boolean takeOver(long term) {
        if (replica.end().term() != term) {
            return false;
        }
        ledTerm = term;
        replica.lead(term, configurations.firstIndexOf(term));
        return true;
    }

    /** Waits until the engine has stored the frames up to this index. Returns false if the time-out passes first. */
    synchronized boolean awaitStored(long index, long timeoutMs) throws InterruptedException {
        long deadlineNs = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(timeoutMs);
        while (storedIndex < index && deadlineNs - System.nanoTime() > 0) {
            TimeUnit.NANOSECONDS.timedWait(this, deadlineNs - System.nanoTime());
        }
        return storedIndex >= index;
    }

    /**
     * Notes that a majority has an entry. The engine reports that from memory, so this log may not hold the entry yet.
     */
    synchronized void advanceCommit(LogId entry) {
        committedEntry = entry;
        commitWhatMatches();
    }

    /**
     * Commits as far as this log is known to match the leader's. Two logs that have the same term at one index are
     * identical up to there. A frame of another term may still be truncated, so it must not be committed.
     */
    private void commitWhatMatches() {
        long index = Math.min(committedEntry.getIndex(), replica.end().frameIndex());
        if (index > 0 && configurations.termAt(index) == committedEntry.getTerm()) {
            replica.commitThrough(index);
        }
    }

    /** Makes one node the only member, in a term that is later than both the log's last term and the given one. */
    void bootstrap(Voter founder, long afterTerm) throws IOException {
        LogMark end = replica.end();
        append(new RaftConfiguration(
                end.frameIndex() + 1, Math.max(end.term(), afterTerm) + 1, List.of(founder), List.of()));
    }

    @Override
    public boolean init(LogStorageOptions options) {
        configurations
                .after(replica.committed().frameIndex())
                .forEach(configuration -> options.getConfigurationManager().add(configuration.toConfiguration()));
        return true;
    }

    @Override
    public long getFirstLogIndex() {
        return 1;
    }

    @Override
    public long getLastLogIndex() {
        return replica.end().frameIndex();
    }

    @Override
    public @Nullable LogEntry getEntry(long index) {
        if (index < 1 || index > getLastLogIndex()) {
            return null;
        }
        RaftConfiguration configuration = configurations.at(index);
        if (configuration != null && configuration.index() == index) {
            return configuration.toEntry();
        }
        var entry = new LogEntry(EntryType.ENTRY_TYPE_DATA);
        entry.setId(new LogId(index, configurations.termAt(index)));
        return entry;
    }

    @Override
    @Deprecated
    public long getTerm(long index) {
        return index < 1 || index > getLastLogIndex() ? 0 : configurations.termAt(index);
    }

    @Override
    public boolean appendEntry(LogEntry entry) {
        return appendEntries(List.of(entry)) == 1;
    }

    /**
     * Appends the entries' frames. Raft assumes that a node keeps what it has acknowledged, so this returns only after
     * a flush.
     */
    @Override
    public int appendEntries(List<LogEntry> entries) {
        try {
            for (int i = 0; i < entries.size(); i++) {
                if (!append(entries.get(i))) {
                    return 0;
                }
            }
            replica.flush();
        } catch (IOException | RuntimeException e) {
            onFailure.accept(e);
            return 0;
        }
        stored(entries.get(entries.size() - 1).getId().getIndex());
        return entries.size();
    }

    /** Appends one entry's frame. Returns false if this node has led and the entry is from a later leader. */
    private synchronized boolean append(LogEntry entry) throws IOException {
        LogId id = entry.getId();
        if (hasLed() && id.getTerm() != ledTerm) {
            return false;
        }
        if (entry.getType() == EntryType.ENTRY_TYPE_CONFIGURATION) {
            append(RaftConfiguration.of(entry));
        } else if (!hasLed()) { // On a leader, the writer thread has already appended the frame.
            appendReceived(id);
        }
        return true;
    }

    private void append(RaftConfiguration configuration) throws IOException {
        if (configuration.index() != getLastLogIndex() + 1) {
            throw new IllegalStateException(
                    "The engine wants frame " + configuration.index() + ", and the log ends at " + replica.end());
        }
        configurations.add(configuration);
        replica.append(
                configuration.term(),
                EntryKind.MEMBERS,
                configuration.write(new Encoder()).toBuffer());
    }

    private void appendReceived(LogId id) throws IOException {
        for (ReceivedFrames received : receivedFrames) {
            if (received.appendTo(replica, id)) {
                return;
            }
        }
        throw new IllegalStateException("No frame came with entry " + id);
    }

    private synchronized void stored(long index) {
        storedIndex = index;
        commitWhatMatches();
        notifyAll();
    }

    @Override
    public synchronized boolean truncateSuffix(long lastIndexKept) {
        if (hasLed()) {
            return false;
        }
        try {
            replica.cutAfter(lastIndexKept);
        } catch (IOException | RuntimeException e) {
            onFailure.accept(e);
            return false;
        }
        configurations.cutAfter(lastIndexKept);
        storedIndex = lastIndexKept;
        return true;
    }

    @Override
    public boolean truncatePrefix(long firstIndexKept) {
        throw new UnsupportedOperationException("The engine takes no snapshots");
    }

    @Override
    public boolean reset(long nextLogIndex) {
        throw new UnsupportedOperationException("The engine installs no snapshots");
    }

    @Override
    public void shutdown() {}
}
