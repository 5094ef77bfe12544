package io.tarry.examples;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.consumer.AcknowledgeType;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ShareConsumer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;

/**
 * A delayed job queue on a share group. The worker only reports whether a job succeeded. The broker retries a failed
 * job with a growing backoff, counts its attempts, and finally writes it to a dead-letter topic. Any number of workers
 * could share the one partition.
 */
@SuppressWarnings("FutureReturnValueIgnored") // A commit fails if any of its sends failed.
public final class JobQueue {
    /** How many times each job in this example fails before it succeeds. */
    private static final Map<String, Integer> FAILURES = Map.of("flaky", 1, "hopeless", 99, "delayed", 0);

    private static final Duration POLL = Duration.ofMillis(100);

    private JobQueue() {}

    public static void main(String[] arguments) throws ExecutionException, InterruptedException {
        var demo = new Demo(arguments);
        String jobs = demo.createTopic("jobs");
        String deadLetters = demo.createTopic("dlq.jobs", Map.of("errors.deadletterqueue.group.enable", "true"));
        Map<String, String> queue = Map.of(
                "share.isolation.level", "read_committed",
                "share.retry.backoff.ms", "200",
                "share.delivery.count.limit", "3",
                "errors.deadletterqueue.topic.name", deadLetters,
                "errors.deadletterqueue.copy.record.enable", "true");
        try (Producer<String, String> producer = demo.transactionalProducer("planner");
                ShareConsumer<String, String> worker = demo.worker("workers", jobs, queue);
                Consumer<String, String> operator = demo.consumer("operators", deadLetters)) {
            var delayed = new ProducerRecord<String, String>(jobs, "delayed");
            delayed.headers().add("x-delay", "1s".getBytes(UTF_8));
            producer.beginTransaction();
            producer.send(delayed);
            producer.send(new ProducerRecord<>(jobs, "flaky"));
            producer.send(new ProducerRecord<>(jobs, "hopeless"));
            producer.commitTransaction();

            for (int left = FAILURES.size(); left > 0; ) {
                for (ConsumerRecord<String, String> job : worker.poll(POLL)) {
                    boolean succeeded = attempt(job);
                    worker.acknowledge(job, succeeded ? AcknowledgeType.ACCEPT : AcknowledgeType.RELEASE);
                    left -= succeeded ? 1 : 0;
                }
                for (ConsumerRecord<String, String> letter : operator.poll(Duration.ZERO)) {
                    String reason = new String(
                            letter.headers().lastHeader("__dlq.errors.message").value(), UTF_8);
                    System.out.printf("%s is a dead letter: %s%n", letter.value(), reason);
                    left--;
                }
            }
        }
    }

    private static boolean attempt(ConsumerRecord<String, String> job) {
        int attempt = job.deliveryCount().orElseThrow();
        boolean succeeded = attempt > FAILURES.getOrDefault(job.value(), 0);
        System.out.printf("%s %s at attempt %d%n", job.value(), succeeded ? "is done" : "has failed", attempt);
        return succeeded;
    }
}
