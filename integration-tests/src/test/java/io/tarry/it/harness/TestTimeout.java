package io.tarry.it.harness;

import java.time.Duration;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;

/** The deadline of every wait in the tests. It is long enough for a busy machine, so passing it means a hang. */
public final class TestTimeout {
    public static final Duration LIMIT = Duration.ofSeconds(Long.getLong("tarry.timeoutSeconds", 60));
    public static final int LIMIT_MS = (int) LIMIT.toMillis();

    private TestTimeout() {}

    /** Polls on the calling thread, because a Kafka consumer belongs to one thread. */
    public static ConditionFactory await(String what) {
        return Awaitility.await(what)
                .atMost(LIMIT)
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(10))
                .pollInSameThread()
                .dontCatchUncaughtExceptions();
    }
}
