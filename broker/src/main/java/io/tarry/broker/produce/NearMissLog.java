package io.tarry.broker.produce;

import io.tarry.broker.topic.Partition;
import io.tarry.scheduler.header.HeaderNameScan;
import io.tarry.store.env.Clock;
import io.tarry.store.env.ThrottledLog;
import java.util.concurrent.atomic.AtomicLong;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Counts the records with a header that is almost a delay header, and logs one now and then. The broker accepts such a
 * record, so its producer gets no other sign of the mistake.
 */
final class NearMissLog {
    private static final Logger LOG = LoggerFactory.getLogger(NearMissLog.class);

    private final AtomicLong count = new AtomicLong();
    private final ThrottledLog log;

    NearMissLog(Clock clock) {
        this.log = new ThrottledLog(LOG, clock::monotonicNs);
    }

    void note(Partition partition, HeaderNameScan names) {
        if (names.nearMisses() == 0) {
            return;
        }
        long total = count.addAndGet(names.nearMisses());
        log.warn(
                "A record for {} has the header '{}', which is not a delay header and has no effect ({} such records so far)."
                        + " If it should have one, name it x-delay, x-deliver-at, x-delay-level, x-delay-id or x-delay-cancel.",
                partition,
                names.firstNearMiss(),
                total);
    }

    long count() {
        return count.get();
    }
}
