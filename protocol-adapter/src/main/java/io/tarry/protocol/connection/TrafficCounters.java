package io.tarry.protocol.connection;

import io.tarry.store.monitor.DurationHistogram;
import java.util.Collections;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;
import org.apache.kafka.common.protocol.ApiKeys;

/** Counts the bytes and requests of a server's listeners since it started. Thread-safe. */
public final class TrafficCounters {
    final LongAdder received = new LongAdder();
    final LongAdder sent = new LongAdder();
    private final Map<ApiKeys, DurationHistogram> requestNs = new ConcurrentHashMap<>();

    public long receivedBytes() {
        return received.sum();
    }

    public long sentBytes() {
        return sent.sum();
    }

    /** For each API that has been used, the time from the start of a request until its response was queued. */
    public Map<ApiKeys, DurationHistogram> requestNs() {
        return Collections.unmodifiableMap(requestNs);
    }

    void recordRequest(ApiKeys api, long elapsedNs) {
        requestNs.computeIfAbsent(api, first -> new DurationHistogram()).record(elapsedNs);
    }
}
