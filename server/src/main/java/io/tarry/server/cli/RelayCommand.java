package io.tarry.server.cli;

import com.fasterxml.jackson.databind.JsonNode;
import io.tarry.server.show.Table;
import io.tarry.server.show.Terminal;
import java.io.PrintWriter;
import java.util.Locale;
import java.util.Map;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;

/** {@code tarry relay}: shows what the relay to Kafka is doing. */
@Command(name = "relay", description = "Shows the relay to an existing Kafka cluster.")
public final class RelayCommand {

    @Command(
            description =
                    "Shows the lag and the last error of the inbox and of each target. Exits with 1 if the relay is off or one of them is failing.")
    int status(@Mixin ApiClient api, @Mixin OutputOptions output) {
        JsonNode relay = api.get("/api/relay", Map.of());
        if (output.json) {
            output.print(relay, "");
        }
        if (!relay.path("enabled").asBoolean()) {
            throw new CommandFailure(
                    "The relay is off. Start the broker with relay.bootstrap.servers and relay.topics.");
        }
        if (!output.json) {
            print(relay, output.out());
        }
        if (relay.findValues("failing").stream().anyMatch(JsonNode::asBoolean)) {
            throw new CommandFailure("The relay is failing. Its records wait, and it keeps trying.");
        }
        return ExitCode.OK;
    }

    private static void print(JsonNode relay, PrintWriter out) {
        out.printf(
                "Kafka at %s: %s taken, %s forwarded and %s dead letters since the leader's process started.%n%n",
                Terminal.escape(relay.path("bootstrapServers").asText()),
                relay.path("taken"),
                relay.path("forwarded"),
                relay.path("deadLetters"));
        var table = new Table().row("TOPIC", "FLOW", "STATE", "LAG", "BEHIND", "LAST ERROR");
        if (relay.path("inbox").isObject()) {
            addRow(table, relay.path("inbox"), "in");
        }
        relay.path("targets").forEach(target -> addRow(table, target, "out"));
        table.print(out);
        relay.path("incidents").forEach(incident -> out.printf("%nIncident at %s%n", inWords(incident)));
    }

    private static void addRow(Table table, JsonNode flow, String direction) {
        table.row(
                Terminal.escape(flow.path("topic").asText()),
                direction,
                flow.path("failing").asBoolean() ? "failing" : "ok",
                flow.path("lag"),
                String.format(Locale.ROOT, "%.1f s", flow.path("lagMs").asLong() / 1e3),
                flow.path("lastError").isObject() ? inWords(flow.path("lastError")) : "-");
    }

    private static String inWords(JsonNode problem) {
        return Terminal.escape(
                problem.path("at").asText() + ": " + problem.path("message").asText());
    }
}
