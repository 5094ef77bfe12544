package io.tarry.examples;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.time.Duration;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.header.Header;

/**
 * Retries a failed job with a growing delay, and finally sends it to a dead-letter topic. The result of each attempt is
 * committed in one transaction with the job's offset, so a worker that crashes and restarts neither loses nor
 * duplicates a job.
 */
@SuppressWarnings("FutureReturnValueIgnored") // A commit fails if any of its sends failed.
public final class RetryWithBackoff {
    private static final int MAX_ATTEMPTS = 4;
    private static final long FIRST_PAUSE_MS = 200;

    /** How many times each job in this example fails before it succeeds. */
    private static final Map<String, Integer> FAILURES = new TreeMap<>(Map.of("flaky", 2, "hopeless", 99, "sound", 0));

    private final Producer<String, String> producer;
    private final Consumer<String, String> consumer;
    private final String deadLetters;
    private int finishedJobs;

    private RetryWithBackoff(Producer<String, String> producer, Consumer<String, String> consumer, String deadLetters) {
        this.producer = producer;
        this.consumer = consumer;
        this.deadLetters = deadLetters;
    }

    public static void main(String[] arguments) throws ExecutionException, InterruptedException {
        var demo = new Demo(arguments);
        String jobs = demo.createTopic("jobs");
        try (Producer<String, String> producer = demo.transactionalProducer("worker");
                Consumer<String, String> consumer = demo.consumer("workers", jobs)) {
            producer.beginTransaction();
            FAILURES.keySet().forEach(job -> producer.send(new ProducerRecord<>(jobs, job)));
            producer.commitTransaction();

            var worker = new RetryWithBackoff(producer, consumer, demo.createTopic("dead-letters"));
            while (worker.finishedJobs < FAILURES.size()) {
                worker.poll();
            }
        }
    }

    /**
     * Processes one poll's jobs in a transaction. If this throws, restart the worker: the new producer aborts the open
     * transaction, and the consumer resumes at the last committed offset.
     */
    private void poll() {
        ConsumerRecords<String, String> jobs = consumer.poll(Duration.ofSeconds(1));
        if (!jobs.isEmpty()) {
            producer.beginTransaction();
            jobs.forEach(this::attempt);
            producer.sendOffsetsToTransaction(jobs.nextOffsets(), consumer.groupMetadata());
            producer.commitTransaction();
        }
    }

    private void attempt(ConsumerRecord<String, String> job) {
        Header counter = job.headers().lastHeader("attempt");
        int attempt = counter == null ? 1 : Integer.parseInt(new String(counter.value(), UTF_8));
        if (attempt > FAILURES.getOrDefault(job.value(), 0)) {
            finishedJobs++;
            System.out.printf("%s is done at attempt %d%n", job.value(), attempt);
        } else if (attempt == MAX_ATTEMPTS) {
            producer.send(new ProducerRecord<>(deadLetters, job.key(), job.value()));
            finishedJobs++;
            System.out.printf("%s is given up at attempt %d%n", job.value(), attempt);
        } else {
            long pauseMs = FIRST_PAUSE_MS << (attempt - 1);
            var retry = new ProducerRecord<>(job.topic(), job.partition(), job.key(), job.value());
            retry.headers()
                    .add("attempt", Integer.toString(attempt + 1).getBytes(UTF_8))
                    .add("x-delay", (pauseMs + "ms").getBytes(UTF_8));
            producer.send(retry);
            System.out.printf("%s has failed, and comes back in %d ms%n", job.value(), pauseMs);
        }
    }
}
