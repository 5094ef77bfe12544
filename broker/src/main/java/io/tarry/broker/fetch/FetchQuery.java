package io.tarry.broker.fetch;

import java.util.Comparator;
import java.util.List;
import org.apache.kafka.common.Uuid;

/**
 * A fetch request.
 *
 * @param sessionEpoch -1 for no session, 0 to open one, and otherwise the number of this request within the session
 * @param usesTopicIds whether topics are named by id
 * @param readsZstd whether the client's protocol version supports zstd
 * @param committedOnly whether the client reads only below the last stable offset, and skips aborted records
 */
public record FetchQuery(
        int sessionId,
        int sessionEpoch,
        boolean usesTopicIds,
        boolean readsZstd,
        boolean committedOnly,
        ReadRouting routing,
        int maxWaitMs,
        int minBytes,
        int maxBytes,
        List<Position> positions,
        List<Key> forgotten) {

    /** A partition, as the client names it: by topic id with an empty name, or by topic name with a zero id. */
    public record Key(Uuid topicId, String topicName, int partition) implements Comparable<Key> {
        private static final Comparator<Key> ORDER =
                Comparator.comparing(Key::topicId).thenComparing(Key::topicName).thenComparingInt(Key::partition);

        /** Being comparable keeps hash map lookups fast even if a client chooses names with colliding hash codes. */
        @Override
        public int compareTo(Key other) {
            return ORDER.compare(this, other);
        }
    }

    /** Where to read a partition. An epoch of -1 means unknown. */
    public record Position(Key key, long offset, int maxBytes, int currentLeaderEpoch, int lastFetchedEpoch) {}
}
