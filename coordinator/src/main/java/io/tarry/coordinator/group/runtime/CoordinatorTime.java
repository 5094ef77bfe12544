package io.tarry.coordinator.group.runtime;

import io.tarry.store.env.Clock;
import org.apache.kafka.common.utils.Time;

/** Adapts the broker's clock to Kafka's {@link Time} interface. */
record CoordinatorTime(Clock clock) implements Time {
    @Override
    public long milliseconds() {
        return clock.wallMs();
    }

    @Override
    public long nanoseconds() {
        return clock.monotonicNs();
    }

    @Override
    public void sleep(long durationMs) {
        throw new UnsupportedOperationException("The coordinator waits by its timer.");
    }
}
