package io.tarry.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.tarry.embedded.EmbeddedTarryBroker;
import io.tarry.embedded.PendingRecord;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;

/** What a test's listener has received, in order. */
final class Deliveries<T> extends LinkedBlockingQueue<T> {
    private static final Duration TIMEOUT = Duration.ofSeconds(30);

    T next() throws InterruptedException {
        T next = poll(TIMEOUT.toSeconds(), TimeUnit.SECONDS);
        assertThat(next).as("a delivery").isNotNull();
        return next;
    }

    static List<PendingRecord> awaitPending(EmbeddedTarryBroker broker, String topic, int count) {
        return await().atMost(TIMEOUT)
                .pollInterval(Duration.ofMillis(10))
                .until(() -> broker.pending(topic), records -> records.size() == count);
    }
}
