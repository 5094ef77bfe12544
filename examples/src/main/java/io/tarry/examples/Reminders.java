package io.tarry.examples;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;

/** A reminders service with no database and no worker that schedules the next reminder. Each reminder has an id, and its user is its tag. */
public final class Reminders {
    private final Producer<String, String> producer;
    private final String topic;

    private Reminders(Producer<String, String> producer, String topic) {
        this.producer = producer;
        this.topic = topic;
    }

    public static void main(String[] arguments) throws ExecutionException, InterruptedException {
        var demo = new Demo(arguments);
        String topic = demo.createTopic("reminders");
        try (Producer<String, String> producer = demo.transactionalProducer("reminders");
                Consumer<String, String> consumer = demo.consumer("notifier", topic)) {
            var service = new Reminders(producer, topic);
            service.repeat("user-1", "stand-up", "0 9 * * MON-FRI", "America/New_York");
            service.repeat(
                    "user-1",
                    "stretch",
                    "* * * * * *",
                    "Europe/Paris"); // This rule has six fields, and fires every second.
            service.once("user-2", "call back", Duration.ofHours(1));
            awaitReminders(consumer, "stretch", 2);

            service.closeAccount("user-1");
            service.snooze("user-1", "stretch", Duration.ofSeconds(1));
            service.snooze("user-2", "call back", Duration.ofSeconds(2));
            awaitReminders(consumer, "call back", 1);
        }
        System.out.println("For its history, run: tarry delayed history --topic " + topic + " --id user-1/stretch");
    }

    /** A reminder that is more than an hour late, for example after an outage, is skipped. The series still goes on. */
    private void repeat(String user, String text, String cron, String zone) {
        send(user, text, Map.of("x-deliver-cron", cron, "x-deliver-zone", zone, "x-delay-expire", "1h"));
    }

    private void once(String user, String text, Duration delay) {
        send(user, text, Map.of("x-delay", delay.toString()));
    }

    /** Reschedules a reminder. The condition keeps this from bringing back one that has been cancelled. */
    private void snooze(String user, String text, Duration delay) {
        send(user, text, Map.of("x-delay", delay.toString(), "x-delay-if", "pending"));
    }

    private void send(String user, String text, Map<String, String> schedule) {
        var reminder = new ProducerRecord<>(topic, user, text);
        reminder.headers()
                .add("x-delay-id", (user + "/" + text).getBytes(UTF_8))
                .add("x-delay-tag", user.getBytes(UTF_8));
        schedule.forEach((name, value) -> reminder.headers().add(name, value.getBytes(UTF_8)));
        commit(reminder);
    }

    /** One record cancels all of a user's reminders, however many there are. */
    private void closeAccount(String user) {
        var cancel = new ProducerRecord<String, String>(topic, user, null);
        cancel.headers().add("x-delay-cancel-tag", user.getBytes(UTF_8));
        commit(cancel);
        System.out.println(user + " has closed the account");
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The commit fails if its send failed.
    private void commit(ProducerRecord<String, String> record) {
        producer.beginTransaction();
        producer.send(record);
        producer.commitTransaction();
    }

    /** Prints the reminders that arrive, until one with this text has come some number of times. */
    private static void awaitReminders(Consumer<String, String> consumer, String text, int times) {
        for (int seen = 0; seen < times; ) {
            for (ConsumerRecord<String, String> reminder : consumer.poll(Duration.ofSeconds(1))) {
                System.out.println(reminder.key() + ": " + reminder.value());
                seen += reminder.value().equals(text) ? 1 : 0;
            }
        }
    }
}
