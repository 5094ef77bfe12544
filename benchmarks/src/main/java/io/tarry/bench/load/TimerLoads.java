package io.tarry.bench.load;

import io.tarry.bench.client.BenchTopic;
import io.tarry.bench.client.FetchReader;
import java.io.IOException;
import java.time.Duration;

/** What the benchmarks of the scheduler share. */
final class TimerLoads {
    /** A partition for each of the 18 levels, and one for other times. */
    static final BenchTopic SCHEDULE_TOPIC = new BenchTopic("SCHEDULE_TOPIC_XXXX", 19);

    private static final Duration PATIENCE = Duration.ofMinutes(5);

    private TimerLoads() {}

    static void sleepUntil(long timeMs) throws InterruptedException {
        long leftMs = timeMs - System.currentTimeMillis();
        if (leftMs < 0) {
            throw new IllegalStateException("Setting up took " + -leftMs + " ms too long");
        }
        Thread.sleep(leftMs);
    }

    static void awaitRecords(FetchReader reader, long count) throws IOException, InterruptedException {
        long endNs = System.nanoTime() + PATIENCE.toNanos();
        while (reader.recordCount() < count) {
            if (System.nanoTime() - endNs > 0) {
                throw new IllegalStateException(
                        "Only %d of %d records were released".formatted(reader.recordCount(), count));
            }
            Thread.sleep(5);
        }
    }
}
