package io.tarry.bench.load;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tarry.bench.client.BenchTopic;
import io.tarry.bench.client.FetchReader;
import io.tarry.bench.client.ProduceRequests;
import io.tarry.bench.client.RequestPump;
import io.tarry.bench.server.BrokerProcess;
import java.io.IOException;
import java.time.Duration;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.kafka.common.record.internal.CompressionType;
import org.apache.kafka.common.record.internal.SimpleRecord;

/** Helpers for the benchmarks of delayed records. */
final class TimerLoads {
    /** The schedule topic, with a partition for each of the 18 delay levels and one for all other times. */
    static final BenchTopic SCHEDULE_TOPIC = new BenchTopic("SCHEDULE_TOPIC_XXXX", 19);

    private static final Duration TIMEOUT = Duration.ofMinutes(5);

    static final int PARTITIONS = 4;
    static final int REQUEST_RECORDS = 2000;
    static final long DAY_MS = Duration.ofDays(1).toMillis();
    static final byte[] VALUE = "close the order".getBytes(UTF_8);

    /** How long after the start of its sending a load falls due. */
    private static final long RELEASE_LEAD_MS = 4500;

    private TimerLoads() {}

    /** Sends the records to a topic with {@link #PARTITIONS}, and returns the broker's CPU time per record in microseconds. */
    static double send(BrokerProcess server, BenchTopic topic, long count, Supplier<SimpleRecord> next)
            throws Exception {
        var meter = new CpuMeter(server);
        try (var pump = new RequestPump(server, 1)) {
            pump.send(
                    count / REQUEST_RECORDS,
                    number -> ProduceRequests.of(
                            topic,
                            0,
                            PARTITIONS,
                            partition -> ProduceRequests.batch(
                                    CompressionType.NONE, REQUEST_RECORDS / PARTITIONS, index -> next.get())));
        }
        return meter.cpuSecondsOnceIdle() * 1e6 / count;
    }

    /** Sends records that fall due together a few seconds later, and returns the broker's CPU time for releasing one, in microseconds. {@code dueAt} makes a record from that time. */
    static double release(BrokerProcess server, BenchTopic topic, int count, Function<String, SimpleRecord> dueAt)
            throws Exception {
        long dueMs = (System.currentTimeMillis() + RELEASE_LEAD_MS) / 1000 * 1000;
        try (var reader = new FetchReader(server, topic)) {
            long before = reader.recordCount();
            send(server, topic, count, () -> dueAt.apply(Long.toString(dueMs)));
            sleepUntil(dueMs - 10);
            var meter = new CpuMeter(server);
            awaitRecords(reader, before + count);
            return meter.cpuSecondsOnceIdle() * 1e6 / count;
        }
    }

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
