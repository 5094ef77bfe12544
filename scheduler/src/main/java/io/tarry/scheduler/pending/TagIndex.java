package io.tarry.scheduler.pending;

import io.tarry.scheduler.entry.CancelEntry;
import io.tarry.scheduler.entry.Cancellation;
import io.tarry.scheduler.entry.TimerKeys;
import io.tarry.store.env.Environment;
import io.tarry.store.file.DamagedFileException;
import io.tarry.store.file.MappingLease;
import io.tarry.store.hash.HashIndex;
import io.tarry.store.log.CommitLog;
import io.tarry.store.sorted.IndexStorage;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/**
 * Maps a topic and a tag to the positions of the timers that had the tag, whether or not they are still pending. A position may also belong to
 * another tag with the same hash, so the caller has to read the timer. Owned by the resolver's thread.
 */
final class TagIndex {
    private final CommitLog log;
    private final HashIndex index;

    TagIndex(IndexStorage store, Environment env) {
        log = store.log();
        index = new HashIndex(store, env, "tags", (hash, position) -> log.has(position));
    }

    HashIndex hashes() {
        return index;
    }

    void add(long tagKey, long timerPosition) {
        index.add(tagKey, timerPosition);
    }

    /** Notes that every earlier timer with a tag has ended, so that later searches need not read those again. */
    void addCancel(Cancellation cancel) {
        index.add(cancelsKey(cancel.key()), cancel.position());
    }

    private static long cancelsKey(long tagKey) {
        return ~tagKey;
    }

    /** Returns, in order, the first positions in a range at which a pending timer may have the tag. */
    List<Long> positions(int topic, ByteBuffer tag, long fromPosition, long endPosition, int limit) throws IOException {
        var positions = new ArrayList<Long>();
        index.visit(
                TimerKeys.ofTag(topic, tag),
                Math.max(fromPosition, lastCancel(topic, tag)),
                position -> position < endPosition && positions.add(position) && positions.size() < limit);
        return positions;
    }

    /** Returns the position of the tag's last cancel that is still in the log, or 0. */
    private long lastCancel(int topic, ByteBuffer tag) throws IOException {
        long[] found = {0};
        index.visitBackwards(cancelsKey(TimerKeys.ofTag(topic, tag)), position -> {
            try (var lease = new MappingLease()) {
                ByteBuffer body = log.read(position, lease);
                found[0] = body != null
                                && tag.equals(new CancelEntry(body).tag())
                                && new CancelEntry(body).topic() == topic
                        ? position
                        : 0;
            } catch (DamagedFileException reportedByTheLog) {
                found[0] = 0; // Starting from an earlier position only takes longer.
            }
            return found[0] == 0;
        });
        return found[0];
    }
}
