package io.tarry.it.console;

import static io.tarry.it.harness.Clients.get;
import static io.tarry.it.harness.TestTimeout.await;
import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.it.harness.Browser;
import io.tarry.it.harness.Clients;
import io.tarry.it.harness.Headers;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.AcknowledgeType;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.consumer.ShareConsumer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Browsing a topic's records, and looking at the topic and at its groups. */
class TopicViewsIT {
    private static final int PARTITION = 2;
    private static final int VALUE = 5;

    @AutoClose
    private final ConsoleFixture console = new ConsoleFixture();

    private final Browser browser = console.browser;

    @Test
    void deliveredRecordAppearsByItselfWithItsPartition() {
        browser.open("topics")
                .type("contains", console.topic.name())
                .click("Search")
                .seesColumn("By name", 1, console.topic.name());
        browser.click(console.topic.name()).sees("No record has been delivered here");

        console.send("'partition': 0, 'value': 'now'", "'partition': 1, 'delay': '100ms', 'value': 'later'");

        browser.seesColumn("Records", VALUE, "later", "now").seesColumn("Records", PARTITION, "1", "0");
        browser.click("Stop following").sees("Follow live", "later");
        console.send("'value': 'unseen'");
        browser.seesIn(".tiles", "Offsets 3").seesColumn("Records", VALUE, "later", "now");
    }

    @Test
    void browsingStartsAtTheNewestAnOffsetOrATimeAndGoesBothWays() {
        long startMs = System.currentTimeMillis() / 1000 * 1000 - 100_000;
        console.send(IntStream.range(0, 54)
                .mapToObj(n ->
                        "'partition': %d, 'timestamp': %d, 'value': 'v%d.'".formatted(n % 2, startMs + n * 1000L, n))
                .toArray(String[]::new));

        console.open("topic?name=%s")
                .sees("v53.", "v29.")
                .click("Older")
                .sees("v28.", "v4.")
                .click("Older");
        browser.seesColumn("Records", VALUE, "v3.", "v2.", "v1.", "v0.")
                .click("Newer")
                .sees("v28.", "v4.")
                .seesNo("v3.", "v29.");

        browser.choose("start", "A time")
                .setTime("from", startMs + 51_000)
                .click("Show")
                .seesColumn("Records", VALUE, "v51.", "v52.", "v53.");
        browser.choose("start", "An offset")
                .type("partition", "0")
                .type("offset", "25")
                .click("Show")
                .seesColumn("Records", VALUE, "v50.", "v52.");
        browser.reload()
                .seesColumn("Records", VALUE, "v50.", "v52.")
                .click("Older")
                .sees("v0.", "v48.")
                .seesNo("v1.");
    }

    @Test
    void recordsOfAbortedAndOpenTransactionsAreMarked() {
        Producer<String, String> producer = console.clients.producer("transactional.id=" + console.topic.name());
        producer.initTransactions();
        for (String value : List.of("kept", "dropped", "open")) {
            producer.beginTransaction();
            get(producer.send(new ProducerRecord<>(console.topic.name(), 0, null, value)));
            if (value.equals("kept")) {
                producer.commitTransaction();
            } else if (value.equals("dropped")) {
                producer.abortTransaction();
            }
        }

        console.open("topic?name=%s")
                .seesColumn("Records", VALUE, "undecided open", "aborted dropped", "kept")
                .screenshot("transactions");
        browser.openRow("dropped").sees("Its transaction was aborted.");
    }

    @Test
    void differentBytesLookDifferentAndMarkupStaysText() {
        console.send(Stream.of(
                        "{'hex': '00ff'}",
                        "'0x00ff'",
                        "null",
                        "'null'",
                        "''",
                        "'a  b'",
                        "'\\u202Egpj.exe'",
                        "'<img src=x>'")
                .map(value -> "'partition': 0, 'key': %s, 'value': %<s".formatted(value))
                .toArray(String[]::new));

        console.open("topic?name=%s&order=oldest")
                .seesColumn(
                        "Records",
                        VALUE,
                        "hex 00 ff",
                        "0x00ff",
                        "null",
                        "null",
                        "empty",
                        "a b",
                        "U+202Egpj.exe",
                        "<img src=x>");

        assertThat(browser.texts("td:nth-child(5) .badge")).containsExactly("hex", "null", "empty", "U+202E");
        assertThat(browser.run("return document.querySelector('tbody').innerText"))
                .asString()
                .contains("a  b")
                .doesNotContain("\u202E");
        browser.screenshot("bytes")
                .type("key", "00ff")
                .choose("encoding", "Hex")
                .click("Find")
                .seesColumn("Records", VALUE, "hex 00 ff");
    }

    @Test
    void wholeValueIsShownAsJsonTextOrHexAndCanBeCopiedAndDownloaded() {
        String value =
                "{\"id\":12345678901234567890,\"text\":\"a, {b}" + "x".repeat(30_000) + "\",\"none\":[],\"last\":1.50}";
        get(console.clients
                .producer()
                .send(new ProducerRecord<>(console.topic.name(), 0, "", value, Headers.parse("trace=7"))));
        Path downloads = browser.allowDownloadsAndCopying();

        console.open("topic?name=%s")
                .openRow("12345")
                .sees("{ \"id\": 12345678901234567890, \"text\": \"a, {b}x")
                .seesNo("last");
        browser.clickOn("pre + button")
                .sees("\"none\": [], \"last\": 1.50 }")
                .click("Hex")
                .sees("7b 22 69 64")
                .click("Text")
                .click("Copy")
                .sees("Copied.");
        assertThat(browser.run("return navigator.clipboard.readText()")).isEqualTo(value);
        browser.click("Download").click("Open").seesIn("[aria-label='Header 1'] pre", "7");

        await("the download")
                .untilAsserted(() -> assertThat(downloads.resolve(console.topic.name() + "-0-0.value"))
                        .hasContent(value));
    }

    @Test
    void topicIsPausedPacedAndResumedAndShowsItsPartitionsAndSettings() {
        console.send("'partition': 1, 'value': '" + "x".repeat(2000) + "'");
        console.open("topic?name=%s")
                .click("Partitions")
                .seesColumn("Partitions", 3, "0", "1")
                .seesColumn("Partitions", 4, "0 B", "2.1 kB");

        browser.click("Pause delivery…").click("Pause").seesIn(".tiles", "Delivery Paused");
        console.send("'delay': '1ms', 'value': 'held'");
        browser.click("Set pace…")
                .type("pace", "50")
                .click("Set pace")
                .click("Settings")
                .sees("delay.release.max.per.second 50 this topic", "retention.ms 604800000 default");
        assertThat(console.pendingValues()).containsExactly("held");

        browser.click("Resume delivery…")
                .click("Resume")
                .seesIn(".tiles", "50 a second")
                .click("Records")
                .sees("held");
    }

    @ParameterizedTest
    @ValueSource(strings = {"classic", "consumer"})
    void groupThatHasNeverCommittedDoesNotLookUpToDate(String protocol) {
        console.send("'partition': 0", "'partition': 0", "'partition': 1");
        String group = "../" + Clients.uniqueName("billing");
        Consumer<String, String> consumer = console.clients.consumer(
                "group.id=" + group,
                "group.protocol=" + protocol,
                "client.id=till-1",
                "enable.auto.commit=false",
                "auto.offset.reset=earliest");
        consumer.subscribe(List.of(console.topic.name()));
        Clients.take(consumer, 3);

        browser.open("groups?contains=" + group).seesColumn("The furthest behind first", 5, "uncommitted up to 3");
        browser.click(group)
                .seesColumn("Partitions", 3, "never", "never")
                .seesColumn("Members", 4, console.topic.name() + ": 0, 1");

        consumer.commitSync(Map.of(console.topic.partition(0), new OffsetAndMetadata(1)));
        browser.seesColumn("Partitions", 5, "1", "up to 1")
                .seesColumn("Partitions", 6, "till-1", "till-1")
                .screenshot("group");
    }

    @Test
    void shareGroupShowsItsWaitingRetries() {
        console.send("'partition': 0, 'value': 'job'");
        String group = console.clients.newShareGroup("share.retry.backoff.ms=3600000");
        ShareConsumer<String, String> worker =
                console.clients.worker(group, console.topic, "share.acknowledgement.mode=explicit");
        await("the job")
                .until(() -> worker.poll(Duration.ofMillis(100)), jobs -> !jobs.isEmpty())
                .forEach(job -> worker.acknowledge(job, AcknowledgeType.RELEASE));
        worker.commitSync();

        browser.open("group?name=" + group)
                .seesIn(".tiles", "Members 1", "Waiting retries 1")
                .seesColumn("Partitions", 5, "1", "0");
    }
}
