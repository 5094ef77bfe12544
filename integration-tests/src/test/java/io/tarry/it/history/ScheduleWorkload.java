package io.tarry.it.history;

import static io.tarry.it.harness.Clients.get;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import io.tarry.it.harness.Clients;
import io.tarry.it.harness.Http;
import io.tarry.it.harness.RunningBroker;
import io.tarry.it.harness.TestTopic;
import io.tarry.it.history.ScheduleHistory.IdEvent;
import io.tarry.it.history.ScheduleHistory.Release;
import io.tarry.it.history.ScheduleHistory.Request;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.Semaphore;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.Producer;

/**
 * A client that sends series, tags, conditions and cancels to one partition, and an operator who moves, pauses and paces them. Each request shares
 * its batch with a plain record, whose offset shows where among the releases the request took effect.
 */
final class ScheduleWorkload implements AutoCloseable {
    private static final List<String> IDS = Clients.numbered("id", 6);
    private static final List<String> TAGS = Clients.numbered("tag", 2);

    private final Clients clients;
    private final Supplier<Http> anyNode;
    private final TestTopic topic;
    private final Producer<String, String> producer;
    private final Random random;
    private final List<Request> sent = new ArrayList<>();
    private final List<Request> acknowledged = new ArrayList<>();
    private final List<CompletableFuture<?>> threads;
    private final Semaphore requestsSinceEdit = new Semaphore(0);
    private volatile boolean stopping;

    ScheduleWorkload(RunningBroker broker, Supplier<Http> anyNode, long seed) {
        this.anyNode = anyNode;
        random = new Random(seed);
        clients = new Clients(broker);
        topic = clients.newTopic(1);
        // Two records make a batch only if nothing sends the first alone, so the producer lingers until it is flushed.
        producer = clients.producer("linger.ms=600000", "delivery.timeout.ms=1200000", "request.timeout.ms=3000");
        threads = Stream.<Runnable>of(this::sendUntilStopped, () -> editUntilStopped(new Random(seed)))
                .<CompletableFuture<?>>map(
                        work -> CompletableFuture.runAsync(work, task -> new Thread(task, "schedules").start()))
                .toList();
    }

    private void sendUntilStopped() {
        Consumer<String, String> reader = clients.reader(topic, "fetch.max.wait.ms=20");
        while (!stopping) {
            send(newRequest());
            requestsSinceEdit.release();
            // Reading gives the timers time to fall due between two requests.
            for (int polls = 0; polls < 3; polls++) {
                reader.poll(Duration.ofMillis(15));
            }
        }
    }

    private Request newRequest() {
        String id = IDS.get(random.nextInt(IDS.size()));
        String tag = TAGS.get(random.nextInt(TAGS.size()));
        int kind = random.nextInt(10);
        if (kind < 2) {
            return new Request(sent.size(), kind == 0 ? id : null, tag, null, 0, 0, null);
        }
        long periodMs = List.of(0L, 100L, 1000L).get(random.nextInt(3));
        String condition = kind < 6 ? List.of("absent", "pending").get(kind % 2) : null;
        return new Request(
                sent.size(), id, tag, "v" + sent.size(), periodMs, random.nextInt(3) == 0 ? 50 : 0, condition);
    }

    private void send(Request request) {
        sent.add(request);
        Future<?> mark = producer.send(Clients.record(topic, "" + request.number()));
        Future<?> timer = producer.send(Clients.record(topic, request.value(), headersOf(request)));
        producer.flush();
        get(mark);
        get(timer);
        acknowledged.add(request);
    }

    private String[] headersOf(Request request) {
        if (request.value() == null) {
            return new String[] {
                request.id() == null ? "x-delay-cancel-tag=" + request.tag() : "x-delay-cancel=" + request.id()
            };
        }
        var headers = new ArrayList<>(List.of(
                "x-delay-id=" + request.id(), "x-delay-tag=" + request.tag(), "x-delay=" + random.nextInt(1, 200)));
        if (request.periodMs() > 0) {
            headers.add(
                    request.periodMs() == 1000
                            ? "x-deliver-cron=* * * * * *"
                            : "x-deliver-every=" + request.periodMs());
        }
        if (request.expireMs() > 0) {
            headers.add("x-delay-expire=" + request.expireMs());
        }
        if (request.condition() != null) {
            headers.add("x-delay-if=" + request.condition());
        }
        return headers.toArray(String[]::new);
    }

    private void editUntilStopped(Random edits) {
        for (int stepMs = 1; !stopping; stepMs++) {
            requestsSinceEdit.acquireUninterruptibly(4);
            requestsSinceEdit.drainPermits();
            String settings = "{\"settings\": {\"delay.release.paused\": %s, \"delay.release.max.per.second\": %d}}"
                    .formatted(edits.nextInt(4) == 0, edits.nextBoolean() ? -1 : 20);
            try {
                anyNode.get()
                        .call(
                                "POST",
                                "/api/delayed/move?topic=%s&%s&by=%d"
                                        .formatted(
                                                topic.name(),
                                                edits.nextBoolean() ? "all=true" : "tag=tag0",
                                                stepMs * (edits.nextBoolean() ? 1 : -1)),
                                "");
                anyNode.get().call("POST", "/api/topics/" + topic.name() + "/alter", settings);
            } catch (IllegalStateException | AssertionError nodeIsDown) {
                // The edit may or may not have taken effect, and the checker allows both.
            }
        }
    }

    /** Stops the clients, cancels everything and reads what has happened. The broker must be healthy. */
    ScheduleHistory finish() {
        stop();
        threads.forEach(Clients::get);
        IDS.forEach(id -> send(new Request(sent.size(), id, null, null, 0, 0, null)));
        List<ScheduleHistory.Seen> log =
                clients.readAll(topic).stream().map(this::toSeen).toList();
        return new ScheduleHistory(
                log, acknowledged, IDS.stream().collect(Collectors.toMap(id -> id, this::historyOf)));
    }

    private ScheduleHistory.Seen toSeen(ConsumerRecord<String, String> record) {
        if (record.headers().lastHeader("x-delayed-id") == null) {
            return sent.get(Integer.parseInt(record.value()));
        }
        String id = new String(record.headers().lastHeader("x-delayed-id").value(), UTF_8);
        return new Release(
                id, record.value(), record.offset(), Clients.longHeader(record, "x-delayed-until"), record.timestamp());
    }

    private List<IdEvent> historyOf(String id) {
        var events = new ArrayList<IdEvent>();
        for (String cursor = "0-0-0"; cursor != null; ) {
            JsonNode page = anyNode.get()
                    .json(
                            "GET",
                            "/api/delayed/history?limit=1000&topic=%s&id=%s&cursor=%s"
                                    .formatted(topic.name(), id, cursor));
            page.path("events")
                    .forEach(event -> events.add(new IdEvent(
                            event.path("event").asText(),
                            event.path("time").asLong(),
                            event.path("due").asLong(),
                            event.path("offset").asLong())));
            cursor = page.path("next").textValue();
        }
        return events;
    }

    private void stop() {
        stopping = true;
        requestsSinceEdit.release(4);
    }

    @Override
    public void close() {
        stop();
        producer.close(Duration.ZERO);
        threads.forEach(thread -> get(thread.handle((done, failure) -> true)));
        clients.close();
    }
}
