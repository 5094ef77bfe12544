package io.tarry.replication.raft;

import static java.util.Objects.requireNonNull;

import io.tarry.replication.net.Voter;
import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;
import io.tarry.store.dispatch.StateMachine;
import io.tarry.store.log.format.Entry;
import io.tarry.store.log.format.EntryKind;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentNavigableMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Every {@link RaftConfiguration} in the log, committed or not. Since each term opens with one, they also give the term
 * of any frame, cleaned or not, without a look at the log. Thread-safe.
 */
public final class ConfigurationHistory implements StateMachine {
    /** A node that has missed more elections than this copies the log. */
    private static final int MAX_KEPT = 1024;

    private final ConcurrentNavigableMap<Long, RaftConfiguration> byIndex = new ConcurrentSkipListMap<>();
    private volatile long committedIndex;

    /** Who the members are for sure. During a change, those before it. */
    public List<Voter> committed() {
        RaftConfiguration last = at(committedIndex);
        if (last == null) {
            return List.of();
        }
        return last.former().isEmpty() ? last.members() : last.former();
    }

    /** Every node that is a member, or may be about to be. */
    public List<Voter> currentAndPending() {
        return byIndex.tailMap(committedIndex).values().stream()
                .flatMap(raftConfiguration ->
                        Stream.concat(raftConfiguration.members().stream(), raftConfiguration.former().stream()))
                .distinct()
                .toList();
    }

    boolean isEmpty() {
        return byIndex.isEmpty();
    }

    /** The one that is in force at a frame. */
    @Nullable
    RaftConfiguration at(long index) {
        Map.Entry<Long, RaftConfiguration> floor = byIndex.floorEntry(index);
        return floor == null ? null : floor.getValue();
    }

    Collection<RaftConfiguration> after(long index) {
        return byIndex.tailMap(index, /* inclusive= */ false).values();
    }

    /** The first frame whose term is known. */
    long firstIndex() {
        return byIndex.firstKey();
    }

    /**
     * The frames before the first lineup all count as the term before it. They are never sent, so nobody can differ.
     */
    long termAt(long index) {
        RaftConfiguration raftConfiguration = at(index);
        return raftConfiguration == null
                ? requireNonNull(byIndex.firstEntry()).getValue().term() - 1
                : raftConfiguration.term();
    }

    long openingOf(long term) {
        return byIndex.values().stream()
                .filter(each -> each.term() == term)
                .findFirst()
                .orElseThrow()
                .index();
    }

    void add(RaftConfiguration raftConfiguration) {
        byIndex.put(raftConfiguration.index(), raftConfiguration);
    }

    void add(Entry entry) {
        if (entry.kind() == EntryKind.MEMBERS) {
            add(RaftConfiguration.read(entry.frameIndex(), entry.term(), entry.body()));
        }
    }

    void cutAfter(long index) {
        after(index).clear();
    }

    @Override
    public String name() {
        return "members";
    }

    @Override
    public void apply(Entry entry) {
        if (entry.kind() == EntryKind.MEMBERS) {
            add(entry);
            committedIndex = entry.frameIndex();
            while (byIndex.headMap(committedIndex).size() > MAX_KEPT) {
                byIndex.pollFirstEntry();
            }
        }
    }

    @Override
    public void save(Encoder snapshot) {
        byIndex.headMap(committedIndex, /* inclusive= */ true)
                .values()
                .forEach(raftConfiguration -> raftConfiguration.write(
                        snapshot.putLong(raftConfiguration.index()).putLong(raftConfiguration.term())));
    }

    @Override
    public void restore(Decoder snapshot) {
        while (snapshot.hasMore()) {
            committedIndex = snapshot.getLong();
            add(RaftConfiguration.read(committedIndex, snapshot.getLong(), snapshot));
        }
    }
}
