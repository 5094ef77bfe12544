package io.tarry.it.relay;

import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;

/** Compares what a service committed to the inbox with what arrived in the targets. */
final class RelayChecker {
    static final long NOT_CANCELLED = Long.MAX_VALUE;

    /** A timer whose transaction committed. {@code cancelledMs} is when the commit of its cancel was acknowledged. */
    record Timer(String id, String target, String key, long dueMs, long cancelledMs) {}

    /** {@code appendedMs} is the time at which Kafka appended the record to its target. */
    record Arrival(String id, String target, int partition, long appendedMs) {}

    enum Anomaly {
        LOST,
        REPEATED,
        EARLY,
        /** A timer arrived though its cancel was in the inbox in time. */
        CANCELLED,
        /** A record arrived whose transaction was aborted. */
        ABORTED,
        /** A record is in the wrong topic, or away from the other records of its key. */
        MISPLACED
    }

    private RelayChecker() {}

    /** Returns a few examples of each anomaly that there is. */
    static Map<Anomaly, List<Object>> check(
            Map<String, Timer> timersById, List<Arrival> arrivals, long cancelMarginMs) {
        var found = new EnumMap<Anomaly, List<Object>>(Anomaly.class);
        var arrived = new HashSet<String>();
        var partitionByKey = new HashMap<String, Integer>();
        for (Arrival arrival : arrivals) {
            Timer timer = timersById.get(arrival.id());
            report(found, !arrived.add(arrival.id()), Anomaly.REPEATED, arrival);
            report(found, timer == null, Anomaly.ABORTED, arrival);
            if (timer != null) {
                report(found, arrival.appendedMs() < timer.dueMs(), Anomaly.EARLY, List.of(timer, arrival));
                report(
                        found,
                        timer.cancelledMs() <= timer.dueMs() - cancelMarginMs,
                        Anomaly.CANCELLED,
                        List.of(timer, arrival));
                int partition = partitionByKey.computeIfAbsent(
                        timer.target() + "/" + timer.key(), first -> arrival.partition());
                report(
                        found,
                        !arrival.target().equals(timer.target()) || partition != arrival.partition(),
                        Anomaly.MISPLACED,
                        List.of(timer, arrival));
            }
        }
        timersById
                .values()
                .forEach(timer -> report(
                        found,
                        timer.cancelledMs() == NOT_CANCELLED && !arrived.contains(timer.id()),
                        Anomaly.LOST,
                        timer));
        return found;
    }

    private static void report(Map<Anomaly, List<Object>> found, boolean occurs, Anomaly anomaly, Object example) {
        if (occurs && found.computeIfAbsent(anomaly, first -> new ArrayList<>()).size() < 3) {
            found.get(anomaly).add(example);
        }
    }
}
