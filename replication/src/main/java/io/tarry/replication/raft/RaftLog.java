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
 * The CommitLog as the engine's log. To the engine it is never cut at the front, so the engine takes no snapshots;
 * {@link RaftRpcClient} notices a follower that needs frames which cleaning has taken. The engine's disk thread changes
 * it, and any thread may read.
 */
final class RaftLog implements LogStorage {
    private static final long NEVER_LED = -1;

    private final Replica replica;
    private final ConfigurationHistory configurations;
    private final Consumer<Exception> onFailure;

    /** Those of the requests that the engine has yet to answer. */
    private final Queue<ReceivedFrames> receivedFrames = new ConcurrentLinkedQueue<>();

    // Guarded by this.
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

    /** Whether the writer has had the end of the log. From then on, it takes no other leader's frames. */
    boolean hasLed() {
        return ledTerm != NEVER_LED;
    }

    /** Gives the end of the log to the writer, if the log ends in the term. */
    synchronized boolean takeOver(long term) {
        if (replica.end().term() != term) {
            return false;
        }
        ledTerm = term;
        replica.lead(term, configurations.openingOf(term));
        return true;
    }

    /** Returns false if the engine has not stored the frames up to this one in time. */
    synchronized boolean awaitStored(long index, long timeoutMs) throws InterruptedException {
        long deadlineNs = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(timeoutMs);
        while (storedIndex < index && deadlineNs - System.nanoTime() > 0) {
            TimeUnit.NANOSECONDS.timedWait(this, deadlineNs - System.nanoTime());
        }
        return storedIndex >= index;
    }

    /** The engine says that a majority has an entry. It says so from memory, so this log may not have caught up. */
    synchronized void advanceCommit(LogId entry) {
        committedEntry = entry;
        commitWhatMatches();
    }

    /** Two logs that have one index in one term are alike up to there. Any other frame here may yet be cut. */
    private void commitWhatMatches() {
        long index = Math.min(committedEntry.getIndex(), replica.end().frameIndex());
        if (index > 0 && configurations.termAt(index) == committedEntry.getTerm()) {
            replica.commitThrough(index);
        }
    }

    /** Makes one node the only member, in a term after the log's last and after the given one. */
    void bootstrap(Voter founder, long afterTerm) throws IOException {
        LogMark end = replica.end();
        append(new RaftConfiguration(
                end.frameIndex() + 1, Math.max(end.term(), afterTerm) + 1, List.of(founder), List.of()));
    }

    @Override
    public boolean init(LogStorageOptions options) {
        configurations
                .after(replica.committed().frameIndex())
                .forEach(raftConfiguration ->
                        options.getConfigurationManager().add(raftConfiguration.toConfiguration()));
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
        RaftConfiguration raftConfiguration = configurations.at(index);
        if (raftConfiguration != null && raftConfiguration.index() == index) {
            return raftConfiguration.toEntry();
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

    /** Raft assumes that a node keeps what it has acknowledged, so this returns only after a flush. */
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

    /** Returns false if this node has led, and the entry is of a later term. */
    private synchronized boolean append(LogEntry entry) throws IOException {
        LogId id = entry.getId();
        if (hasLed() && id.getTerm() != ledTerm) {
            return false;
        }
        if (entry.getType() == EntryType.ENTRY_TYPE_CONFIGURATION) {
            append(RaftConfiguration.of(entry));
        } else if (!hasLed()) { // Otherwise the writer has appended it.
            appendDelivered(id);
        }
        return true;
    }

    private void append(RaftConfiguration raftConfiguration) throws IOException {
        if (raftConfiguration.index() != getLastLogIndex() + 1) {
            throw new IllegalStateException(
                    "The engine wants frame " + raftConfiguration.index() + ", and the log ends at " + replica.end());
        }
        configurations.add(raftConfiguration);
        replica.append(
                raftConfiguration.term(),
                EntryKind.MEMBERS,
                raftConfiguration.write(new Encoder()).toBuffer());
    }

    private void appendDelivered(LogId id) throws IOException {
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
