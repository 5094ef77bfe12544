package io.tarry.it.history;

import java.util.List;
import java.util.Map;

/**
 * What a client did with series, tags and conditions in one partition, and what the broker says became of them.
 *
 * @param log the requests and the deliveries, in the order of the partition
 * @param acknowledged the requests that the broker has answered
 * @param eventsById the broker's own history of each id
 */
record ScheduleHistory(List<Seen> log, List<Request> acknowledged, Map<String, List<IdEvent>> eventsById) {
    sealed interface Seen permits Request, Release {}

    /**
     * A timer, or a cancel if the value is null. A cancel has either an id or a tag.
     *
     * @param periodMs 0 unless it repeats
     * @param expireMs 0 unless it expires
     */
    record Request(int number, String id, String tag, String value, long periodMs, long expireMs, String condition)
            implements Seen {}

    record Release(String id, String value, long offset, long dueMs, long timeMs) implements Seen {}

    record IdEvent(String name, long timeMs, long dueMs, long offset) {}
}
