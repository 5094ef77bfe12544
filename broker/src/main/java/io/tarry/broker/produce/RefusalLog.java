package io.tarry.broker.produce;

import io.tarry.broker.topic.Partition;
import io.tarry.store.env.Clock;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.kafka.common.errors.ApiException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Counts refused batches, and logs one now and then, because {@code acks=0} and old clients never see the reason. */
final class RefusalLog {
    private static final Logger LOG = LoggerFactory.getLogger(RefusalLog.class);
    private static final long INTERVAL_NS = TimeUnit.SECONDS.toNanos(10);

    private final Clock clock;
    private final AtomicLong count = new AtomicLong();
    private final AtomicLong nextLineNs;

    RefusalLog(Clock clock) {
        this.clock = clock;
        this.nextLineNs = new AtomicLong(clock.monotonicNs());
    }

    void note(Partition partition, ApiException refusal) {
        long total = count.incrementAndGet();
        long nowNs = clock.monotonicNs();
        long dueNs = nextLineNs.get();
        if (nowNs - dueNs >= 0 && nextLineNs.compareAndSet(dueNs, nowNs + INTERVAL_NS)) {
            LOG.warn("Refused a batch for {} ({} so far): {}", partition, total, refusal.getMessage());
        }
    }

    long count() {
        return count.get();
    }
}
