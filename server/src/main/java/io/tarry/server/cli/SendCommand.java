package io.tarry.server.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.tarry.server.show.Json;
import io.tarry.server.show.Terminal;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.CharacterCodingException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;

/** {@code tarry send}: produces records, now or later. */
@Command(
        name = "send",
        description = "Sends records to a running broker, to be delivered now or later.",
        sortOptions = false)
@SuppressWarnings("NullAway.Init") // Picocli sets the fields.
public final class SendCommand implements Callable<Integer> {
    @Parameters(
            paramLabel = "VALUE",
            description = "The values to send, one record each (default: the lines of standard input).")
    List<String> values = new ArrayList<>();

    @Option(names = "--topic", paramLabel = "T", required = true, description = "The topic.")
    String topic;

    @Option(names = "--delay", paramLabel = "D", description = "Delivers after this long: 30s, 1h30m, 7d.")
    @Nullable
    String delay;

    @Option(
            names = "--at",
            paramLabel = "TIME",
            description = "Delivers at this time: epoch milliseconds, or 2027-01-05T09:00:00Z.")
    @Nullable
    String due;

    @Option(names = "--level", paramLabel = "N", description = "Delivers after a RocketMQ delay level, from 1 to 18.")
    @Nullable
    String level;

    @Option(
            names = "--id",
            paramLabel = "ID",
            description = "The record's id. It replaces a pending record with the same id.")
    @Nullable
    String id;

    @Option(names = "--id-hex", paramLabel = "HEX", description = "The id, as hexadecimal bytes.")
    @Nullable
    String idHex;

    @Mixin
    ScheduleOptions schedule;

    @Option(names = "--key", paramLabel = "K", description = "The key.")
    @Nullable
    String key;

    @Option(names = "--key-hex", paramLabel = "HEX", description = "The key, as hexadecimal bytes.")
    @Nullable
    String keyHex;

    @Option(names = "--hex", description = "The values are hexadecimal bytes.")
    boolean hex;

    @Option(
            names = {"-H", "--header"},
            paramLabel = "NAME=VALUE",
            description = "A header. May be repeated.")
    List<String> headers = new ArrayList<>();

    @Option(
            names = "--partition",
            paramLabel = "P",
            description = "The partition (default: chosen by the key, or else at random).")
    @Nullable
    Integer partition;

    @Mixin
    OutputOptions output;

    @Mixin
    ApiClient api;

    @Override
    public Integer call() throws IOException {
        ObjectNode record = template();
        if (values.isEmpty()) {
            sendLines(record);
        }
        values.forEach(value -> send(record, value));
        return ExitCode.OK;
    }

    private ObjectNode template() {
        ObjectNode record = Json.object()
                .put("topic", topic)
                .put("partition", partition)
                .put("delay", delay)
                .put("due", due)
                .put("level", level);
        schedule.addTo(record);
        record.set("id", either("--id", id, idHex));
        record.set("key", either("--key", key, keyHex));
        ArrayNode list = record.putArray("headers");
        for (String header : headers) {
            String[] parts = header.split("=", 2);
            list.addObject().put("name", parts[0]).put("value", parts.length == 2 ? parts[1] : null);
        }
        return record;
    }

    private @Nullable JsonNode either(String option, @Nullable String text, @Nullable String hexText) {
        if (text != null && hexText != null) {
            throw new ParameterException(output.spec.commandLine(), "Give either " + option + " or " + option + "-hex");
        }
        return hexText != null
                ? Json.object().put("hex", hexText)
                : Json.object().textNode(text);
    }

    private void sendLines(ObjectNode record) throws IOException {
        var lines = new BufferedReader(new InputStreamReader(System.in, UTF_8.newDecoder()));
        try {
            // Skip the byte-order mark that Windows editors put at the start of a file.
            lines.mark(1);
            if (lines.read() != '\uFEFF') {
                lines.reset();
            }
            for (String line; (line = lines.readLine()) != null; ) {
                if (!line.isEmpty()) {
                    send(record, line);
                }
            }
        } catch (CharacterCodingException e) {
            throw new CommandFailure(
                    "The input is not UTF-8, and only the records above were sent. Give bytes with --hex.", e);
        }
    }

    private void send(ObjectNode record, String value) {
        record.set("value", hex ? Json.object().put("hex", value) : record.textNode(value));
        JsonNode receipt = api.call("POST", "/api/records", Map.of(), record)
                .path("receipts")
                .path(0);
        if (receipt.path("ignored").asBoolean()) {
            output.print(receipt, "Ignored, because the condition does not hold for that id.");
            return;
        }
        String where = "partition " + receipt.path("partition").asInt() + " of " + Terminal.escape(topic);
        output.print(
                receipt,
                (receipt.hasNonNull("offset")
                                ? "Delivered to " + where + ", at offset "
                                        + receipt.get("offset").asLong() + "."
                                : "Scheduled for " + where + ".")
                        + (receipt.path("replaced").asBoolean()
                                ? " It replaces a pending record with the same id."
                                : ""));
    }
}
