package io.tarry.scheduler.pending;

import io.tarry.scheduler.accept.ScheduleTopic;
import io.tarry.scheduler.entry.ReleaseProgress;
import io.tarry.scheduler.entry.TimerEntry;
import io.tarry.scheduler.entry.TimerHandle;
import io.tarry.scheduler.entry.TimerKeys;
import io.tarry.scheduler.index.Timer;
import io.tarry.store.env.Environment;
import io.tarry.store.file.DamagedFileException;
import io.tarry.store.file.MappingLease;
import io.tarry.store.sorted.IndexStorage;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.OptionalInt;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/** Finds pending timers by id, tag or handle, as of the last entry that the {@link CancelResolver} has resolved. Owned by the resolver's thread. */
public final class TimerFinder {
    /**
     * A pending timer.
     *
     * @param entry its entry, valid until the caller's lease is closed. It is null if the entry is damaged, and then only the timer's position
     *     can be relied on.
     */
    public record Found(Timer timer, @Nullable TimerEntry entry) {}

    /** The place in the log at which a search is made: the last arrival there, and the progress of release in each topic. */
    public record AsOf(long arrival, IntFunction<ReleaseProgress> progress) {}

    private final IndexStorage store;
    private final PendingCheck pendingCheck;
    private final DamageLog damage;

    final IdIndex ids;

    final TagIndex tags;

    public TimerFinder(IndexStorage store, Environment env, PendingCheck pendingCheck, DamageLog damage) {
        this.store = store;
        this.pendingCheck = pendingCheck;
        this.damage = damage;
        this.ids = new IdIndex(store, env);
        this.tags = new TagIndex(store, env);
    }

    /** Returns the pending timer with an id, or null. Only the last timer that had the id can be pending, since it replaced the others. */
    @Nullable
    Timer timerWithId(long key, int topic, ByteBuffer id, AsOf asOf) throws IOException {
        Timer last = ids.last(key, topic, id);
        return last != null && isPending(last, asOf) ? last : null;
    }

    /** Like {@link #timerWithId}, but also reads the timer's entry. */
    public @Nullable Found byId(int topic, ByteBuffer id, AsOf asOf, MappingLease lease) throws IOException {
        Timer timer = timerWithId(TimerKeys.ofId(topic, id), topic, id, asOf);
        if (timer == null) {
            return null;
        }
        try {
            TimerEntry entry = TimerEntry.readAlone(store.log(), timer.position(), lease);
            return entry == null ? null : new Found(timer, entry);
        } catch (DamagedFileException e) {
            damage.found(e);
            return new Found(timer, null);
        }
    }

    /** Returns the timer with a handle if it has arrived and is pending, and otherwise null. */
    public @Nullable Found byHandle(TimerHandle handle, AsOf asOf, MappingLease lease) throws IOException {
        long position = TimerHandles.positionOf(store.queues(), handle);
        Found found;
        try {
            TimerEntry entry = position < 0 ? null : TimerEntry.readAlone(store.log(), position, lease);
            found = entry == null ? null : new Found(entry.timer(position), entry);
        } catch (DamagedFileException e) {
            found = guess(position, OptionalInt.empty(), asOf, e);
        }
        return found != null && found.timer().arrival() <= asOf.arrival() ? ifPending(found, asOf) : null;
    }

    /** Returns, in order, the first positions in a range at which a pending timer may have a tag. {@link #byTagAt} checks each. */
    public List<Long> candidatesByTag(int topic, ByteBuffer tag, long fromPosition, long endPosition, int limit)
            throws IOException {
        return tags.positions(topic, tag, fromPosition, endPosition, limit);
    }

    /** Returns the timer at a position if it has the tag and is pending. Any thread may call this. */
    public @Nullable Found byTagAt(long position, int topic, ByteBuffer tag, AsOf asOf, MappingLease lease)
            throws IOException {
        try {
            TimerEntry entry = TimerEntry.read(store.log(), position, lease);
            return entry != null && entry.topic() == topic && entry.tags().contains(tag)
                    ? ifPending(new Found(entry.timer(position), entry), asOf)
                    : null;
        } catch (DamagedFileException e) {
            return ifPending(guess(position, OptionalInt.of(topic), asOf, e), asOf);
        }
    }

    private @Nullable Found ifPending(@Nullable Found found, AsOf asOf) throws IOException {
        return found != null && isPending(found.timer(), asOf) ? found : null;
    }

    private boolean isPending(Timer timer, AsOf asOf) throws IOException {
        return pendingCheck.isPending(timer, asOf.progress().apply(timer.topic()));
    }

    /**
     * Guesses the timer of a damaged entry. Most damage lies in a record's content, so the entry's own due time and arrival are used where they
     * are plausible. Otherwise the timer is taken to be pending. A wrong guess can only make the count of pending records wrong by one.
     */
    private Found guess(long position, OptionalInt knownTopic, AsOf asOf, DamagedFileException cause) {
        damage.found(cause);
        Timer claimed = TimerEntry.readUnchecked(store.log(), position);
        if (claimed != null
                && claimed.arrival() > 0
                && claimed.arrival() <= asOf.arrival()
                && claimed.topic() == knownTopic.orElse(claimed.topic())
                && pendingCheck.topicExists(claimed.topic())) {
            return new Found(claimed, null);
        }
        return new Found(
                new Timer(Long.MAX_VALUE, asOf.arrival(), position, 0, knownTopic.orElse(ScheduleTopic.NUMBER)), null);
    }
}
