package io.tarry.it.console;

import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.it.harness.Browser;
import io.tarry.it.harness.Clients;
import java.time.Instant;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Sending a record from the console. */
class SendViewIT {
    @AutoClose
    private final ConsoleFixture console = new ConsoleFixture();

    private final Browser browser = console.browser;

    @Test
    void doubleClickSendsOneRecordWithItsPartitionKeyAndHeaders() {
        console.open("send?topic=%s").type("delay", "2h").type("partition", "1").type("value", "hello");
        browser.type("key", "00ff")
                .choose("keyEncoding", "Hex")
                .click("Add a header")
                .type("headerName", "trace")
                .type("headerValue", "7");
        browser.sees("partition 1 of " + console.topic.name(), "in 2 h");

        browser.doubleClick("Send record").seesIn(".success", "Scheduled for partition 1.");
        browser.click("Show it").sees("1 record in");
        assertThat(console.pending())
                .singleElement()
                .asString()
                .contains(
                        "\"partition\":1",
                        "\"key\":{\"hex\":\"00ff\"}",
                        "\"value\":\"hello\"",
                        "{\"name\":\"trace\",\"value\":\"7\"}");
    }

    @Test
    void pendingRecordIsReplacedOnlyOnRequest() {
        console.send("'delay': '1h', 'id': 'order-17', 'value': 'real'");

        console.open("send?topic=%s")
                .type("delay", "1h")
                .type("id", "order-17")
                .type("value", "test")
                .sees("Choose another id, or tick Replace.");
        assertThat(browser.run("return document.querySelector('#send').disabled"))
                .isEqualTo(true);

        browser.clickOn("#field-replaces")
                .sees("which is then lost")
                .click("Send record")
                .sees("It replaced the pending record");
        assertThat(console.pendingValues()).containsExactly("test");
    }

    @Test
    void recordThatArrivesAfterThePreviewIsNotReplacedEither() {
        console.open("send?topic=%s")
                .type("value", "test")
                .type("id", "order-17")
                .type("delay", "1h")
                .sees("in 1 h");

        console.send("'delay': '1h', 'id': 'order-17', 'value': 'real'");
        browser.click("Send record");

        browser.seesIn(".warning", "Nothing was sent").seesNo("Scheduled");
        assertThat(console.pendingValues()).containsExactly("real");
    }

    @Test
    void timesOfADateAndOfRulesAreShownBeforeSending() {
        console.open("send?topic=%s")
                .choose("timing", "At a date")
                .setTime("date", Instant.parse("2033-01-05T09:00:00Z").toEpochMilli());
        browser.sees("2033-01-05 09:00:00.000 UTC")
                .setTime("date", Instant.parse("2020-01-05T09:00:00Z").toEpochMilli())
                .sees("at once");

        browser.choose("timing", "At a fixed rate")
                .type("every", "2h")
                .sees("Give the series an id")
                .type("id", "tick")
                .sees("in 2 h", "in 10 h");
        browser.choose("timing", "By a cron rule").type("cron", "0 9 * * MON").sees("03:30:00.000 UTC");
        assertThat(browser.texts(".times li")).hasSize(5);
        assertThat(console.pending()).isEmpty();

        browser.screenshot("send-rule").click("Send record").click("Show it").sees("Id tick", "0 9 * * MON");
    }

    @Test
    void neitherAPreviewNorARefusedSendCreatesItsTopic() {
        String name = Clients.uniqueName("typo");
        String refusedBefore = refusedBatches();

        browser.open("send")
                .type("topic", name)
                .sees("That topic does not exist.")
                .type("delay", "soon")
                .seesIn(".error", "soon");
        assertThat(refusedBatches()).isEqualTo(refusedBefore);
        String valid = "{\"topic\": \"" + name + "\"}";
        assertThat(console.http
                        .call(
                                "POST",
                                "/api/records",
                                "[" + valid + ", {\"topic\": \"" + name + "\", \"delay\": \"soon\"}]")
                        .statusCode())
                .isEqualTo(400);
        assertThat(console.http.call("POST", "/api/records?dryRun=true", valid).statusCode())
                .isEqualTo(200);
        assertThat(console.http.call("GET", "/api/topics/" + name, "").statusCode())
                .isEqualTo(404);

        browser.choose("timing", "With no delay")
                .seesNo("Error:")
                .click("Send record")
                .click("partition 0, offset 0")
                .sees("Partition 0, offset 0");
    }

    private String refusedBatches() {
        return console.http
                .get("/metrics")
                .lines()
                .filter(line -> line.startsWith("tarry_refused_batches_total"))
                .findAny()
                .orElseThrow();
    }
}
