package io.tarry.spring;

import io.tarry.client.Schedule;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Schedules, repeats and cancels records through the application's {@code KafkaTemplate}. The starter provides it as a bean. Do not implement it,
 * since it may gain methods. Thread-safe.
 *
 * <p>A record's id is also its key, so that a record and its cancel stay in order. A record replaces a pending one with the same id.
 *
 * <p>If the {@code KafkaTemplate} is transactional, each call joins the running transaction, and takes effect when that commits. Outside a
 * transaction, each call is a transaction of its own.
 *
 * <p>Each future completes when the broker has acknowledged the call, and fails if the broker has refused it.
 */
public interface TarryTemplate {
    /** Delivers a value once, after a delay. */
    default CompletableFuture<Void> schedule(String topic, String id, @Nullable Object value, Duration delay) {
        return send(topic, value, Schedule.after(delay).withId(id));
    }

    /** Delivers a value once, at an instant. */
    default CompletableFuture<Void> schedule(String topic, String id, @Nullable Object value, Instant time) {
        return send(topic, value, Schedule.at(time).withId(id));
    }

    /** Delivers a value at a fixed rate until it is cancelled, first after one period. */
    default CompletableFuture<Void> repeat(String topic, String id, @Nullable Object value, Duration period) {
        return send(topic, value, Schedule.every(period).withId(id));
    }

    /** Delivers a value whenever a cron rule matches, until it is cancelled. The rule has five fields as in Unix, or six as in Spring. */
    default CompletableFuture<Void> repeat(String topic, String id, @Nullable Object value, String cron, ZoneId zone) {
        return send(topic, value, Schedule.cron(cron, zone).withId(id));
    }

    /** Delivers a value by any schedule, such as one with tags or an end. If the schedule has no id, the record has no key. */
    CompletableFuture<Void> send(String topic, @Nullable Object value, Schedule schedule);

    /** Cancels the pending record or series with this id, and the retries of it that this application's listeners are waiting for. */
    CompletableFuture<Void> cancel(String topic, String id);

    /**
     * Cancels every pending record with this tag, and the retries of such records that this application's listeners are waiting for. It first waits
     * until the broker has what was sent before. Wait for its future before you use the tag again.
     */
    CompletableFuture<Void> cancelTag(String topic, String tag);
}
