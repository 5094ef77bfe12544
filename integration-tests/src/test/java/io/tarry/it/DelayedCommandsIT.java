package io.tarry.it;

import static io.tarry.it.harness.TestTimeout.await;
import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.it.harness.Build;
import io.tarry.it.harness.ChildProcess;
import io.tarry.it.harness.Clients;
import io.tarry.it.harness.Http;
import io.tarry.it.harness.Ports;
import io.tarry.it.harness.Tarry;
import io.tarry.it.harness.TestTopic;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class DelayedCommandsIT {
    private final Http http = new Http(Ports.reserve());

    @AutoClose
    private final Tarry tarry = new Tarry()
            .withOptions("--test-clock", "--http-port", "" + http.port())
            .start();

    @AutoClose
    private final Clients clients = new Clients(tarry);

    @Test
    void tailPrintsWhatSendScheduledOnceItIsDue() {
        try (ChildProcess tail = http.tarry("tail --topic first --count 1")) {
            await("tail").until(() -> !tail.stderr().isEmpty());
            assertThat(http.tarry("send --topic first --delay 30d --hex 00ff").awaitSuccess())
                    .containsExactly("Scheduled for partition 0 of first.");
            assertThat(http.get("/api/delayed/stats?topic=first")).contains("\"pending\":1,");
            http.call("POST", "/api/clock/advance?by=30d", "");
            assertThat(tail.awaitSuccess()).singleElement().asString().contains("offset 0", "value=0x00ff");
        }
    }

    @Test
    void cancelSaysWhetherItWasInTimeAndReleaseTakesAHandle() {
        TestTopic topic = clients.createTopic("acts", 1);
        http.call("POST", "/api/records", """
                [{"topic":"acts","delay":"900d","value":"second"},{"topic":"acts","delay":"800d","id":{"hex":"00ff"}}]""");
        List<String> table = http.tarry("delayed list --topic acts").awaitSuccess();
        assertThat(table.get(1)).contains("0x00ff");

        assertThat(http.tarry("delayed cancel --topic acts --id-hex 00ff --json")
                        .awaitSuccess())
                .containsExactly("{\"cancelled\":true}");
        assertThat(http.tarry("delayed cancel --topic acts --id-hex 00ff").awaitExit())
                .isEqualTo(1);
        String handle = table.get(2).split(" +", -1)[3];
        assertThat(http.tarry("delayed show --handle " + handle).awaitSuccess())
                .anyMatch(line -> line.contains("\"second\""));
        http.tarry("delayed release --handle " + handle).awaitSuccess();
        assertThat(Clients.values(clients.readAll(topic))).containsExactly("second");
        assertThat(http.tarry("delayed stats --topic acts").awaitSuccess().get(0))
                .matches("pending +0");
    }

    /** The second locale is one that is named but not installed, as in many containers. */
    @ParameterizedTest
    @CsvSource({"LC_ALL, C", "LANG, xx_XX.UTF-8"})
    void accentedArgumentsArriveAsTypedWithoutAUtf8Locale(String variable, String locale) {
        sendWithId(variable, locale, "ren\\303\\251").awaitSuccess();

        assertThat(http.get("/api/delayed?topic=" + variable)).contains("\"id\":\"rené\"");
    }

    @Test
    void argumentThatIsNotTextIsRefused() {
        ChildProcess send = sendWithId("LC_CTYPE", "C", "ren\\351");

        assertThat(send.awaitExit()).isEqualTo(2);
        assertThat(send.stderr()).singleElement().asString().contains("character set", "--id-hex");
    }

    /** A shell makes the id's bytes from octal escapes, so that they do not depend on the locale of this test. */
    private ChildProcess sendWithId(String variable, String locale, String escapedId) {
        String script =
                "unset LC_ALL LC_CTYPE; %s=%s exec \"$0\" send --topic %s --delay 900d --id \"$(printf '%s')\" --url localhost:%d v"
                        .formatted(variable, locale, variable, escapedId, http.port());
        return ChildProcess.start(List.of("sh", "-c", script, Build.LAUNCHER.toString()));
    }

    @Test
    void importAndExportKeepEveryFieldAcrossPages() {
        clients.createTopic("moved", 3);
        List<String> lines = IntStream.range(0, 1500)
                .mapToObj(n -> """
                        {"topic":"moved","partition":%d,"id":%s,"due":%d,"timestamp":%d,"key":"ü","value":{"hex":"00ff"},\
                        "headers":[{"name":"a","value":null},{"name":"a","value":""}]}""".formatted(n % 3, n == 0 ? "{\"hex\":\"226122\"}" : "\"id" + n + "\"", dueMs(n), n))
                .toList();
        http.tarry("delayed import")
                .input("\uFEFF" + String.join("\r\n\r\n", lines))
                .awaitSuccess();

        assertThat(http.tarry("delayed export --topic moved").awaitSuccess())
                .map(line -> line.replaceFirst("\"handle\":\"[0-9-]+\",", ""))
                .isEqualTo(lines);
        assertThat(http.call("POST", "/api/records", lines.get(0)).body()).contains("\"replaced\":true");
    }

    @Test
    void importTakesRowsAsDatabasesExportThem() {
        clients.createTopic("rows", 2);
        String iso = Instant.ofEpochMilli(dueMs(1)).toString();
        http.tarry("delayed import --topic rows")
                .input("""
                {"due": %d.0, "partition": 1.0, "timestamp": "5", "id": 17.0, "key": 1.7e1, "value": {"price": 19.90, "a": [null]}}
                {"_id": {"$oid": "0a"}, "due": {"$date": "%s"}, "partition": {"$numberInt": "1"}, "timestamp": {"$date": {"$numberLong": "6"}}, "id": {"$oid": "0b"}, "value": [1, "é"]}
                {"DUE": "%d", "Partition": "1", "TIMESTAMP": "1970-01-01 00:00:07+00", "VALUE": true, "HEADERS": {"try": 2}, "DELAY": null}
                """.formatted(dueMs(0), iso, dueMs(2)))
                .awaitSuccess();

        assertThat(http.tarry("delayed export --topic rows").awaitSuccess())
                .map(line -> line.replaceFirst("^\\{\"topic\":\"rows\",\"partition\":1,\"handle\":\"[0-9-]+\",", "{"))
                .isEqualTo("""
                        {"id":"17","due":%d,"timestamp":5,"key":"17","value":"{\\"price\\":19.90,\\"a\\":[null]}","headers":[]}
                        {"id":"0b","due":%d,"timestamp":6,"key":null,"value":"[1,\\"é\\"]","headers":[]}
                        {"id":null,"due":%d,"timestamp":7000,"key":null,"value":"true","headers":[{"name":"try","value":"2"}]}
                        """.formatted(dueMs(0), dueMs(1), dueMs(2)).lines().toList());
    }

    @Test
    void importQuotesWhatTheFileSays() {
        ChildProcess importing = http.tarry("delayed import --topic quoted").input("""
                {"due": 1798200000.50}
                {"delay": 1800.0}
                {"due": {"seconds": 5}}
                {"delay": "1h", "partition": 0.5}
                {"delay": "1h", "id": 12345678901234567890.0}
                {"delay": "1h", "value": {"hex": "0g"}}
                {"due": 1e999999999}
                {"delay": "1h", "DELAY": "2h"}
                """);

        assertThat(importing.awaitExit()).isEqualTo(1);
        assertThat(String.join("\n", importing.stderr()))
                .containsSubsequence(
                        "Line 1",
                        "'1798200000.50' is before 1973",
                        "Line 2",
                        "'1800.0' is a fraction with no unit",
                        "Line 3",
                        "due holds {\"seconds\":5}",
                        "Line 4",
                        "partition holds 0.5",
                        "Line 5",
                        "12345678901234567890.0",
                        "lost its last digits",
                        "Line 6",
                        "{\"hex\":\"0g\"}",
                        "Line 7",
                        "due holds 1E+999999999",
                        "Line 8",
                        "delay twice");
    }

    @Test
    void importTakesAnArrayOnOneLineAndCanGoOnInTheMiddleOfIt() {
        String array = IntStream.rangeClosed(1, 1500)
                .mapToObj(n -> "{\"due\":%d,\"id\":%d}".formatted(dueMs(n), n))
                .collect(Collectors.joining(",", "\uFEFF[", "]"));

        assertThat(http.tarry("delayed import --topic array --from-record 301")
                        .input(array)
                        .awaitSuccess())
                .singleElement()
                .asString()
                .startsWith("Imported 1200");
        assertThat(http.get("/api/delayed?topic=array&limit=1")).contains("\"id\":\"301\"");
    }

    @Test
    void sendDropsTheByteOrderMarkOfItsInput() {
        TestTopic topic = clients.createTopic("marked", 1);
        http.tarry("send --topic marked").input("\uFEFFone\r\ntwo\r\n").awaitSuccess();

        assertThat(Clients.values(clients.readAll(topic))).containsExactly("one", "two");
    }

    private static long dueMs(int n) {
        return LocalDate.now(ZoneOffset.UTC)
                        .plusYears(5)
                        .atStartOfDay(ZoneOffset.UTC)
                        .toInstant()
                        .toEpochMilli()
                + n;
    }

    @Test
    void importNamesEveryBadLineAndStoresNothing() {
        ChildProcess importing = http.tarry("delayed import --topic bad").input("""
                {"delay":"900d"}
                {"due":1798200000}
                {"delay":"1h"}{"delay":"2h"}
                {"value":"no time"}
                {"delay":"1h","vlaue":"x"}
                {"delay":"1h","partition":7}
                """);

        assertThat(importing.awaitExit()).isEqualTo(1);
        assertThat(String.join("\n", importing.stderr()))
                .doesNotContain("Line 1")
                .containsSubsequence(
                        "Line 2", "seconds", "Line 3", "Line 4", "no time", "Line 5", "vlaue", "Line 6", "Nothing");
        assertThat(http.call("GET", "/api/delayed/stats?topic=bad", "").statusCode())
                .as("the status for its topic")
                .isEqualTo(404);
    }
}
