package io.tarry.it.console;

import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.it.harness.Browser;
import io.tarry.it.harness.Clients;
import io.tarry.it.harness.Http;
import io.tarry.it.harness.Ports;
import io.tarry.it.harness.Tarry;
import io.tarry.it.harness.TestTopic;
import java.util.Collections;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.Producer;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Each view on an empty broker and on one with a million pending records, on a desktop and on a phone. It leaves pictures of them all. */
class EveryViewIT {
    private static final int REMINDERS = 1_000_000;
    private static final long HOUR_MS = 3_600_000;

    private final Http http = new Http(Ports.reserve());

    @AutoClose
    private final Browser browser = new Browser(http.port());

    @AutoClose
    private final Tarry tarry = new Tarry()
            .withOptions("--http-port", "" + http.port())
            .withJvmOptions("-Xmx256m")
            .start();

    @AutoClose
    private final Clients clients = new Clients(tarry);

    @Test
    void viewsAreRightWhenEmptyAndWithAMillionPending() {
        visit(
                "empty",
                Map.of(
                        "overview",
                        "Nothing is pending.",
                        "pending",
                        "Nothing is pending.",
                        "timeline",
                        "0 records from",
                        "topics",
                        "There are no topics",
                        "groups",
                        "No group",
                        "health",
                        "No delayed record has been set aside",
                        "send",
                        "Give the topic."));
        browser.open("topic?name=missing")
                .seesIn(".error", "There is no topic of that name.")
                .open("nonsense")
                .sees("There is no such page");

        fill();

        Map<String, String> full = Map.ofEntries(
                Map.entry("overview", "1,005,004"),
                Map.entry("pending", "1,005,004 records in all topics."),
                Map.entry("record?topic=digests&id=user-77", "Next times"),
                Map.entry("timeline", "about 1,010,000 records"),
                Map.entry("topics", "reminders 4 0 1,000,000"),
                Map.entry("topic?name=orders", "order-29"),
                Map.entry("delivered?topic=orders&partition=0&offset=0", "\"total\": 19.90"),
                Map.entry("groups", "billing"),
                Map.entry("group?name=billing", "Lag 20"),
                Map.entry("health", "Appended:"),
                Map.entry("send?topic=orders", "in 30 s"));
        visit("full", full);
        browser.setScreen(375, "dark");
        visit("phone", full);
        assertThat(browser.run("return getComputedStyle(document.body).backgroundColor"))
                .isEqualTo("rgb(17, 21, 27)");

        browser.setScreen(1280, "light").open("pending?topic=orders").sees("5,000 records in orders.", "order-0");
        browser.open("timeline?topic=digests&range=1d")
                .sees("3 later")
                .open("timeline?range=1d")
                .sees("about 3 later");
        browser.open("pending?topic=reminders&tag=user-7")
                .click("Cancel all…")
                .click("Cancel 5 records")
                .sees("999,995 records in reminders.");
        browser.open("pending?topic=reminders")
                .sees("The soonest come first.")
                .click("Cancel all…")
                .sees("Cancel 999,995 records")
                .click("Go back");
    }

    private void visit(String state, Map<String, String> textByView) {
        textByView.forEach((view, text) -> {
            browser.open(view)
                    .sees(text)
                    .seesNo("Loading…", "Error:", "undefined", "NaN")
                    .screenshot(state + "-" + view.replaceFirst("\\?.*", ""));
            assertThat(browser.run("return document.documentElement.scrollWidth <= innerWidth"))
                    .as("%s fits the screen", view)
                    .isEqualTo(true);
        });
    }

    /** The orders are due behind most of the reminders. */
    private void fill() {
        TestTopic reminders = clients.createTopic("reminders", 4);
        TestTopic orders = clients.createTopic("orders", 1);
        Producer<String, String> producer = clients.producer("batch.size=200000", "linger.ms=20");
        var random = new Random(1);
        for (int n = 0; n < REMINDERS; n++) {
            long delayMs = HOUR_MS + (long) ((random.nextDouble() + random.nextDouble()) * 10 * HOUR_MS);
            var unused = producer.send(Clients.record(
                    reminders, "Your basket is waiting", "x-delay=" + delayMs, "x-delay-tag=user-" + n / 5));
        }
        for (int n = 0; n < 5000; n++) {
            var unused = producer.send(
                    Clients.record(orders, "close", "x-delay=" + (20 * HOUR_MS + n * 1000L), "x-delay-id=order-" + n));
        }
        producer.flush();
        http.send(IntStream.range(0, 30)
                .mapToObj(
                        "{'topic': 'orders', 'key': 'order-%d', 'value': {'state': 'paid', 'total': 19.90}}"::formatted)
                .toList()
                .toString());
        http.send(
                "{'topic': 'digests', 'id': 'user-77', 'every': '12h', 'delay': '30m', 'tags': ['weekly'], 'key': '77', 'value': {'template': 'digest'}}");
        http.send(
                Collections.nCopies(3, "{'topic': 'digests', 'delay': '365d'}").toString());
        Clients.get(clients.admin()
                .alterConsumerGroupOffsets("billing", Map.of(orders.partition(0), new OffsetAndMetadata(10)))
                .all());
    }
}
