package io.tarry.protocol;

import io.tarry.store.Timings;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.Stream;
import org.apache.kafka.common.protocol.ApiKeys;

/** What has passed through a server's listeners since its start. Counting allocates nothing. Thread-safe. */
public final class Traffic {
    final LongAdder received = new LongAdder();
    final LongAdder sent = new LongAdder();
    private final Timings[] requests =
            Stream.generate(Timings::new).limit(Byte.MAX_VALUE).toArray(Timings[]::new);

    public long receivedBytes() {
        return received.sum();
    }

    public long sentBytes() {
        return sent.sum();
    }

    /** From a request's start until its answer is queued. */
    public Timings requests(ApiKeys api) {
        return requests[api.id];
    }
}
