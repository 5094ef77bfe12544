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
 * Every {@link RaftConfiguration} in the log, committed or not. Each term begins with one, so they also give the term
 * of any frame without reading the log, even after cleaning. Thread-safe.
 */
public final class ConfigurationHistory implements StateMachine {
    /** The name of this state in a snapshot. */
    public static final String SECTION = "members";

    /** The most configurations that are kept. A node that has missed more elections than this has to copy the log. */
    private static final int MAX_KEPT = 1024;

    private final ConcurrentNavigableMap<Long, RaftConfiguration> byIndex = new ConcurrentSkipListMap<>();
    private volatile long committedIndex;

    /** Returns the committed members. While a change is in progress, they are the members from before it. */
    public List<Voter> committed() {
        RaftConfiguration last = at(committedIndex);
        if (last == null) {
            return List.of();
        }
        return last.former().isEmpty() ? last.members() : last.former();
    }

    /** Returns every node that is a member, or that an uncommitted change would make one. */
    public List<Voter> currentAndPending() {
        return byIndex.tailMap(committedIndex).values().stream()
                .flatMap(configuration ->
                        Stream.concat(configuration.members().stream(), configuration.former().stream()))
                .distinct()
                .toList();
    }

    boolean isEmpty() {
        return byIndex.isEmpty();
    }

    /** Returns the configuration that is in force at a frame. */
    @Nullable
    RaftConfiguration at(long index) {
        Map.Entry<Long, RaftConfiguration> floor = byIndex.floorEntry(index);
        return floor == null ? null : floor.getValue();
    }

    Collection<RaftConfiguration> after(long index) {
        return byIndex.tailMap(index, /* inclusive= */ false).values();
    }

    /** Returns the index of the first frame whose term is known. */
    long firstIndex() {
        return byIndex.firstKey();
    }

    /**
     * Returns the term of a frame. All frames before the first known configuration are given the term before it. Those
     * frames are never sent, so no other node can disagree.
     */
    long termAt(long index) {
        RaftConfiguration configuration = at(index);
        return configuration == null
                ? requireNonNull(byIndex.firstEntry()).getValue().term() - 1
                : configuration.term();
    }

    long firstIndexOf(long term) {
        return byIndex.values().stream()
                .filter(each -> each.term() == term)
                .findFirst()
                .orElseThrow()
                .index();
    }

    void add(RaftConfiguration configuration) {
        byIndex.put(configuration.index(), configuration);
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
        return SECTION;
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
                .forEach(configuration -> configuration.write(
                        snapshot.putLong(configuration.index()).putLong(configuration.term())));
    }

    @Override
    public void restore(Decoder snapshot) {
        while (snapshot.hasMore()) {
            committedIndex = snapshot.getLong();
            add(RaftConfiguration.read(committedIndex, snapshot.getLong(), snapshot));
        }
    }
}
