package io.tarry.replication.raft;

import static java.util.Objects.requireNonNull;

import io.tarry.replication.net.Member;
import io.tarry.store.StateMachine;
import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;
import io.tarry.store.log.Entry;
import io.tarry.store.log.EntryKind;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentNavigableMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Every {@link Lineup} in the log, committed or not. Since each term opens with one, they also give the term of any frame,
 * cleaned or not, without a look at the log. Thread-safe.
 */
public final class Lineups implements StateMachine {
    /** A node that has missed more elections than this copies the log. */
    private static final int MAX_KEPT = 1024;

    private final ConcurrentNavigableMap<Long, Lineup> byIndex = new ConcurrentSkipListMap<>();
    private volatile long committedIndex;

    /** Who the members are for sure. During a change, those before it. */
    public List<Member> committed() {
        Lineup last = at(committedIndex);
        if (last == null) {
            return List.of();
        }
        return last.former().isEmpty() ? last.members() : last.former();
    }

    /** Every node that is a member, or may be about to be. */
    public List<Member> concerned() {
        return byIndex.tailMap(committedIndex).values().stream()
                .flatMap(lineup -> Stream.concat(lineup.members().stream(), lineup.former().stream()))
                .distinct()
                .toList();
    }

    boolean isEmpty() {
        return byIndex.isEmpty();
    }

    /** The one that is in force at a frame. */
    @Nullable
    Lineup at(long index) {
        Map.Entry<Long, Lineup> floor = byIndex.floorEntry(index);
        return floor == null ? null : floor.getValue();
    }

    Collection<Lineup> after(long index) {
        return byIndex.tailMap(index, /* inclusive= */ false).values();
    }

    /** The first frame whose term is known. */
    long firstIndex() {
        return byIndex.firstKey();
    }

    /** The frames before the first lineup all count as the term before it. They are never sent, so nobody can differ. */
    long termAt(long index) {
        Lineup lineup = at(index);
        return lineup == null ? requireNonNull(byIndex.firstEntry()).getValue().term() - 1 : lineup.term();
    }

    long openingOf(long term) {
        return byIndex.values().stream()
                .filter(each -> each.term() == term)
                .findFirst()
                .orElseThrow()
                .index();
    }

    void add(Lineup lineup) {
        byIndex.put(lineup.index(), lineup);
    }

    void add(Entry entry) {
        if (entry.kind() == EntryKind.MEMBERS) {
            add(Lineup.read(entry.frameIndex(), entry.term(), entry.body()));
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
                .forEach(lineup -> lineup.write(snapshot.putLong(lineup.index()).putLong(lineup.term())));
    }

    @Override
    public void restore(Decoder snapshot) {
        while (snapshot.hasMore()) {
            committedIndex = snapshot.getLong();
            add(Lineup.read(committedIndex, snapshot.getLong(), snapshot));
        }
    }
}
