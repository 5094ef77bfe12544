package io.tarry.broker.fetch;

import java.util.Comparator;
import java.util.List;
import org.apache.kafka.common.Uuid;

/**
 * A fetch request.
 *
 * @param sessionEpoch -1 for no session, 0 to open one, and otherwise the number of this request within it
 * @param usesTopicIds whether topics are named by id
 * @param readsZstd whether the client is new enough for that codec
 * @param committedOnly whether it reads only below the last stable offset, and skips aborted records
 * @param allowsFollower whether a node that does not lead may answer it
 * @param redirected whether the answer sends the client to another node. It then comes at once, and has no records.
 */
public record FetchQuery(
        int sessionId,
        int sessionEpoch,
        boolean usesTopicIds,
        boolean readsZstd,
        boolean committedOnly,
        boolean allowsFollower,
        boolean redirected,
        int maxWaitMs,
        int minBytes,
        int maxBytes,
        List<Position> positions,
        List<Key> forgotten) {

    /** A partition, as the client names it: the id is zero or the name is empty. */
    public record Key(Uuid topicId, String topicName, int partition) implements Comparable<Key> {
        private static final Comparator<Key> ORDER =
                Comparator.comparing(Key::topicId).thenComparing(Key::topicName).thenComparingInt(Key::partition);

        /** Keeps hash tables quick even if a client chooses colliding names. */
        @Override
        public int compareTo(Key other) {
            return ORDER.compare(this, other);
        }
    }

    /** Where to read a partition. An epoch of -1 means unknown. */
    public record Position(Key key, long offset, int maxBytes, int currentLeaderEpoch, int lastFetchedEpoch) {}
}
