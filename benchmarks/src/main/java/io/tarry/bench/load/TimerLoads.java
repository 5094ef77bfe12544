package io.tarry.bench.load;

import io.tarry.bench.client.BenchTopic;
import io.tarry.bench.client.FetchReader;
import java.io.IOException;
import java.time.Duration;

/** Helpers for the benchmarks of delayed records. */
final class TimerLoads {
    /** The schedule topic, with a partition for each of the 18 delay levels and one for all other times. */
    static final BenchTopic SCHEDULE_TOPIC = new BenchTopic("SCHEDULE_TOPIC_XXXX", 19);

    private static final Duration TIMEOUT = Duration.ofMinutes(5);

    private TimerLoads() {}

    static void sleepUntil(long timeMs) throws InterruptedException {
        long leftMs = timeMs - System.currentTimeMillis();
        if (leftMs < 0) {
            throw new IllegalStateException("Setting up took " + -leftMs + " ms too long");
        }
        Thread.sleep(leftMs);
    }

    static void awaitRecords(FetchReader reader, long count) throws IOException, InterruptedException {
        long endNs = System.nanoTime() + TIMEOUT.toNanos();
        while (reader.recordCount() < count) {
            if (System.nanoTime() - endNs > 0) {
                throw new IllegalStateException(
                        "Only %d of %d records were released".formatted(reader.recordCount(), count));
            }
            Thread.sleep(5);
        }
    }
}
