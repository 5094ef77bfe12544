package io.tarry.it.relay;

import static io.tarry.it.harness.Clients.get;
import static io.tarry.it.harness.TestTimeout.await;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.tarry.it.harness.Clients;
import io.tarry.it.harness.Headers;
import io.tarry.it.harness.TestTimeout;
import io.tarry.it.harness.TestTopic;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;

/**
 * A service that sends timers and cancels to the inbox in transactions, and a consumer of their targets. Both go on through every fault, and record
 * what they did and saw.
 */
@SuppressWarnings("FutureReturnValueIgnored") // A commit fails if one of its sends has.
final class RelayWorkload implements AutoCloseable {
    private static final int MAX_DELAY_MS = 4000;

    /** A timer is cancelled only if it has this long to wait. The relay's margin then has time to spare unless Kafka is slow. */
    private static final int CANCELLED_DELAY_MS = 3000;

    private final Clients kafka;
    private final List<TestTopic> targets;
    private final TestTopic inbox;
    private final Random random;
    private final Map<String, RelayChecker.Timer> timers = new ConcurrentHashMap<>();
    private final List<RelayChecker.Arrival> arrivals = Collections.synchronizedList(new ArrayList<>());
    private final ExecutorService threads = Executors.newFixedThreadPool(2);
    private final Future<?> sending;
    private final Future<?> receiving;
    private volatile boolean isSending = true;
    private volatile boolean isReceiving = true;
    private int timerCount;

    RelayWorkload(Clients kafka, TestTopic inbox, List<TestTopic> targets, long seed) {
        this.kafka = kafka;
        this.inbox = inbox;
        this.targets = targets;
        random = new Random(seed);
        Producer<String, String> producer =
                kafka.producer("transactional.id=service", "max.block.ms=" + TestTimeout.LIMIT_MS);
        Consumer<String, String> consumer = kafka.consumer("isolation.level=read_committed");
        sending = threads.submit(() -> send(producer));
        receiving = threads.submit(() -> receive(consumer));
    }

    /** Kafka is never away for as long as the producer retries, so every outcome is known. */
    private void send(Producer<String, String> producer) {
        producer.initTransactions();
        while (isSending) {
            producer.beginTransaction();
            List<RelayChecker.Timer> sent = Stream.generate(this::newTimer)
                    .limit(1 + random.nextInt(10))
                    .toList();
            sent.forEach(timer -> producer.send(
                    toInbox(timer, timer.id(), "x-delay-id=" + timer.id(), "x-deliver-at=" + timer.dueMs())));
            if (random.nextInt(5) == 0) {
                producer.flush();
                producer.abortTransaction();
            } else {
                producer.commitTransaction();
                sent.forEach(timer -> timers.put(timer.id(), timer));
                cancel(
                        producer,
                        sent.stream()
                                .filter(timer -> timer.dueMs() > System.currentTimeMillis() + CANCELLED_DELAY_MS)
                                .toList());
            }
            LockSupport.parkNanos(
                    Duration.ofMillis(20).toNanos()); // This paces the load, so that it leaves time for the brokers.
        }
    }

    private RelayChecker.Timer newTimer() {
        return new RelayChecker.Timer(
                "timer-" + timerCount++,
                targets.get(random.nextInt(targets.size())).name(),
                "key-" + random.nextInt(20),
                System.currentTimeMillis() + random.nextInt(MAX_DELAY_MS),
                RelayChecker.NOT_CANCELLED);
    }

    private void cancel(Producer<String, String> producer, List<RelayChecker.Timer> cancelled) {
        producer.beginTransaction();
        cancelled.forEach(timer -> producer.send(toInbox(timer, null, "x-delay-cancel=" + timer.id())));
        producer.commitTransaction();
        long nowMs = System.currentTimeMillis();
        cancelled.forEach(timer -> timers.put(
                timer.id(), new RelayChecker.Timer(timer.id(), timer.target(), timer.key(), timer.dueMs(), nowMs)));
    }

    private ProducerRecord<String, String> toInbox(RelayChecker.Timer timer, String value, String... headers) {
        var record = new ProducerRecord<>(inbox.name(), null, timer.key(), value, Headers.parse(headers));
        record.headers().add("x-deliver-to", timer.target().getBytes(UTF_8));
        return record;
    }

    private void receive(Consumer<String, String> consumer) {
        consumer.assign(
                targets.stream().flatMap(topic -> topic.partitions().stream()).toList());
        while (isReceiving) {
            consumer.poll(Duration.ofMillis(50))
                    .forEach(record -> arrivals.add(new RelayChecker.Arrival(
                            record.value(), record.topic(), record.partition(), record.timestamp())));
        }
    }

    /** Waits until timers that were sent after this call have arrived. */
    void awaitProgress() {
        long nowMs = System.currentTimeMillis();
        await("records to flow").pollInterval(Duration.ofMillis(50)).until(() -> {
            Stream.of(sending, receiving).filter(Future::isDone).forEach(Clients::get);
            return List.copyOf(arrivals).stream()
                            .map(arrival -> timers.get(arrival.id()))
                            .filter(timer -> timer != null && timer.dueMs() > nowMs)
                            .count()
                    >= 10;
        });
    }

    /** Stops sending, waits for the last records, and returns what cannot have happened. */
    Map<RelayChecker.Anomaly, List<Object>> finish(long cancelMarginMs) {
        isSending = false;
        get(sending);
        // Each of these is due after every timer, and follows all that went the same way.
        Producer<String, String> producer = kafka.producer();
        long lastMs = System.currentTimeMillis() + MAX_DELAY_MS;
        var last = new ArrayList<RelayChecker.Timer>();
        for (TestTopic target : targets) {
            IntStream.range(0, 20)
                    .forEach(key -> last.add(new RelayChecker.Timer(
                            "last-" + last.size(), target.name(), "key-" + key, lastMs, RelayChecker.NOT_CANCELLED)));
        }
        last.forEach(timer -> {
            timers.put(timer.id(), timer);
            var unused = producer.send(toInbox(timer, timer.id(), "x-deliver-at=" + lastMs));
        });
        await("the last records")
                .until(() -> List.copyOf(arrivals).stream()
                                .filter(arrival -> arrival.id().startsWith("last-"))
                                .count()
                        >= last.size());
        isReceiving = false;
        get(receiving);
        System.out.printf(
                "%d timers, %d of them cancelled in time, %d arrivals%n",
                timers.size(),
                timers.values().stream()
                        .filter(timer -> timer.cancelledMs() <= timer.dueMs() - cancelMarginMs)
                        .count(),
                arrivals.size());
        return RelayChecker.check(timers, arrivals, cancelMarginMs);
    }

    @Override
    public void close() {
        isSending = false;
        isReceiving = false;
        threads.shutdownNow();
    }
}
