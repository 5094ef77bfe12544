package io.tarry.broker.produce;

import io.tarry.broker.topic.Partition;
import io.tarry.scheduler.header.HeaderNameScan;
import io.tarry.store.env.Clock;
import io.tarry.store.monitor.ThrottledLog;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.kafka.common.errors.ApiException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Counts refused batches and misspelt delay headers since the process started, and logs them at a limited rate.
 * Thread-safe.
 */
public final class ProduceCounters {
    private static final Logger LOG = LoggerFactory.getLogger(ProduceCounters.class);

    private final ThrottledLog refusalLog;
    private final ThrottledLog nearMissLog;
    private final AtomicLong nearMissRecords = new AtomicLong();

    public ProduceCounters(Clock clock) {
        refusalLog = new ThrottledLog(LOG, clock::monotonicNs);
        nearMissLog = new ThrottledLog(LOG, clock::monotonicNs);
    }

    /** A refusal is logged because producers with {@code acks=0}, and old clients, never see its reason. */
    void noteRefusal(Partition partition, ApiException refusal) {
        refusalLog.warn(
                "Refused a batch for {} ({} so far): {}", partition, refusalLog.count() + 1, refusal.getMessage());
    }

    /**
     * Logs a header whose name is almost that of a delay header. The broker accepts such a record, so the producer sees
     * no error.
     */
    void noteNearMisses(Partition partition, HeaderNameScan names) {
        if (names.nearMisses() > 0) {
            nearMissLog.warn(
                    "A record for {} has the header '{}', which is not a delay header and has no effect ({} such records so far)."
                            + " If it should have one, name it x-delay, x-deliver-at, x-delay-level, x-delay-id or x-delay-cancel.",
                    partition,
                    names.firstNearMiss(),
                    nearMissRecords.addAndGet(names.nearMisses()));
        }
    }

    public long refusedBatches() {
        return refusalLog.count();
    }

    /** How many records had a header that is almost a delay header, such as {@code x_delay}. */
    public long nearMissRecords() {
        return nearMissRecords.get();
    }
}
