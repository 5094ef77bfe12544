package io.tarry.broker.produce;

import io.tarry.broker.topic.Partition;
import io.tarry.store.env.Clock;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.kafka.common.errors.ApiException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Counts refused batches, and logs one now and then, because {@code acks=0} and old clients never see the reason. */
final class RefusalLog {
    private static final Logger LOG = LoggerFactory.getLogger(RefusalLog.class);

    private final AtomicLong count = new AtomicLong();
    private final LogLineLimiter limiter;

    RefusalLog(Clock clock) {
        this.limiter = new LogLineLimiter(clock);
    }

    void note(Partition partition, ApiException refusal) {
        long total = count.incrementAndGet();
        if (limiter.tryAcquire()) {
            LOG.warn("Refused a batch for {} ({} so far): {}", partition, total, refusal.getMessage());
        }
    }

    long count() {
        return count.get();
    }
}
