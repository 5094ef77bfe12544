package io.tarry.it;

import static io.tarry.it.harness.Clients.get;
import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.it.harness.Clients;
import io.tarry.it.harness.Http;
import io.tarry.it.harness.Ports;
import io.tarry.it.harness.Tarry;
import io.tarry.it.harness.TestTopic;
import java.util.List;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.Producer;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Uses series, tags, edits, pauses and topics as a user does: through a stock client, the command line and HTTP. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class SchedulesIT {
    private final Http http = new Http(Ports.reserve());

    @AutoClose
    private final Tarry tarry = new Tarry()
            .withOptions("--test-clock", "--http-port", "" + http.port())
            .start();

    @AutoClose
    private final Clients clients = new Clients(tarry);

    private final Producer<String, String> producer = clients.producer("linger.ms=0");

    @Test
    void advancingAWeekDeliversSevenDailyRecordsAndExpiresNothing() {
        TestTopic topic = clients.newTopic(1);
        get(producer.send(Clients.record(topic, "daily", "x-delay-id=d", "x-deliver-every=1d", "x-delay-expire=1s")));
        get(producer.send(Clients.record(topic, "once", "x-delay=36h", "x-delay-expire=1s")));

        advance("7d");

        List<ConsumerRecord<String, String>> records = clients.readAll(topic);
        assertThat(Clients.values(records))
                .containsExactly("daily", "once", "daily", "daily", "daily", "daily", "daily", "daily");
        assertThat(records).allMatch(record -> record.timestamp() == Clients.longHeader(record, "x-delayed-until"));
        assertThat(http.tarry("delayed history --json --id d --topic " + topic.name())
                        .awaitSuccess())
                .hasSize(8)
                .last()
                .asString()
                .matches("\\{\"time\":\\d+,\"event\":\"delivered\",\"due\":\\d+,\"partition\":0,\"offset\":7}");
        assertThat(http.json("POST", "/api/delayed/cancel?all=true&topic=" + topic.name())
                        .path("count")
                        .asInt())
                .isEqualTo(1);
    }

    @Test
    void advancingKeepsAPaceAndDoesNotWaitForAPausedTopic() {
        TestTopic paced = clients.newTopic(1, "delay.release.max.per.second=1");
        TestTopic paused = clients.newTopic(1, "delay.release.paused=true");
        for (int i = 0; i < 200; i++) {
            get(producer.send(Clients.record(i == 0 ? paused : paced, "v", "x-delay=1h")));
        }

        advance("1h1m");

        assertThat(clients.recordCount(paced)).isBetween(60L, 130L);
        assertThat(clients.recordCount(paused)).isZero();
        assertThat(http.get("/metrics"))
                .containsPattern("tarry_delayed_topic_pending_bytes\\{topic=\"" + paused.name() + "\"} [1-9]");
    }

    @Test
    void exportAndImportKeepASeriesWhereItWas() {
        http.call("POST", "/api/records", """
                [{"topic":"from","id":"a","cron":"0 9 1 1 *","zone":"asia/tokyo","spread":"1h","expire":"5m","tags":["g",{"hex":"00ff"},7]},
                 {"topic":"from","id":"b","every":"900d","until":"2999-01-01T00:00:00Z","delay":"800d","tags":"g"}]""");
        http.json("POST", "/api/delayed/move?topic=from&tag=g&by=90s");
        List<String> exported = http.tarry("delayed export --topic from").awaitSuccess();

        http.tarry("delayed import --topic to")
                .input(String.join("\n", exported))
                .awaitSuccess();

        assertThat(exported.get(0))
                .contains(
                        "\"tags\":[\"g\",{\"hex\":\"00ff\"},\"7\"],\"expire\":300000,\"cron\":\"0 9 1 1 *\",\"zone\":\"Asia/Tokyo\"");
        assertThat(fromIdOn(http.tarry("delayed export --topic to").awaitSuccess()))
                .isEqualTo(fromIdOn(exported));
        http.json("POST", "/api/delayed/cancel?topic=to&id=a");
        assertThat(http.tarry("delayed import --topic to --if pending --json")
                        .input(String.join("\n", exported))
                        .awaitSuccess()
                        .get(0))
                .contains("\"imported\":1,", "\"ignored\":1");
        assertThat(http.json("GET", "/api/delayed/list?topic=to&dryRun=true")
                        .path("count")
                        .asInt())
                .isEqualTo(1);
    }

    private static List<String> fromIdOn(List<String> lines) {
        return lines.stream()
                .map(line -> line.substring(line.indexOf("\"id\"")))
                .toList();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            POST | /api/delayed/cancel?all=true                             | Give the topic
            POST | /api/delayed/cancel?topic=wrong                          | by its topic and id
            POST | /api/delayed/cancel?topic=wrong&all=true&id=a            | only one of
            POST | /api/delayed/cancel?topic=wrong&tag=                     | A tag has 1 to 256
            POST | /api/delayed/move?topic=wrong&all=true                   | either by
            POST | /api/delayed/move?topic=wrong&all=true&to=1798200000     | in seconds
            POST | /api/delayed/move?topic=wrong&all=true&by=9000d          | delay.max.ms
            POST | /api/delayed/release?topic=wrong&all=true&cursor=7       | cursor
            POST | /api/delayed/pause?topic=missing                         | no topic
            GET  | /api/delayed/history?topic=wrong                         | the id
            POST | /api/topics/SCHEDULE_TOPIC_XXXX/delete                   | no topic
            """)
    void wrongRequestNamesItsCause(String method, String path, String cause) {
        http.call("POST", "/api/topics", "{\"name\": \"wrong\"}");

        assertThat(http.call(method, path, "")).satisfies(answer -> {
            assertThat(answer.statusCode()).isBetween(400, 404);
            assertThat(answer.body()).contains(cause);
        });
    }

    @Test
    void topicIsCreatedWithTarrysSettingsAlteredAndDeleted() {
        http.tarry("topic create managed --partitions 2 --set delay.default.ms=5000 --set delay.history.ms=0")
                .awaitSuccess();
        assertThat(http.call("POST", "/api/topics", "{\"name\": \"managed\"}").statusCode())
                .isEqualTo(409);
        assertThat(http.call(
                                "POST",
                                "/api/topics/managed/alter",
                                "{\"partitions\": 9, \"settings\": {\"delay.histroy.ms\": 5}}")
                        .body())
                .contains("delay.histroy.ms");

        http.tarry("topic alter --topic managed --partitions 3 --unset delay.history.ms")
                .awaitSuccess();

        assertThat(http.tarry("topic describe managed").awaitSuccess())
                .map(line -> line.replaceAll(" +", " "))
                .contains("setting delay.default.ms=5000", "2 0 0")
                .doesNotContain("setting delay.history.ms=0", "3 0 0");
        assertThat(http.tarry("topic list --contains anag").awaitSuccess().get(1))
                .matches("managed +3 +0 +0");
        http.tarry("topic delete managed").awaitSuccess();
        assertThat(get(clients.admin().listTopics().names())).doesNotContain("managed");
    }

    @Test
    void brokerIsPausedAndResumed() {
        TestTopic topic = clients.newTopic(1);
        http.json("POST", "/api/delayed/pause");
        get(producer.send(Clients.record(topic, "v", "x-delay=1s")));

        advance("1m");
        assertThat(clients.recordCount(topic)).isZero();
        http.json("POST", "/api/delayed/resume");

        assertThat(Clients.values(Clients.take(clients.reader(topic), 1))).containsExactly("v");
    }

    private void advance(String step) {
        http.json("POST", "/api/clock/advance?by=" + step);
    }
}
