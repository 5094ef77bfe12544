package io.tarry.server.cli;

import com.fasterxml.jackson.databind.JsonNode;
import io.tarry.scheduler.admin.TimerAdmin;
import io.tarry.server.show.Json;
import io.tarry.server.show.Table;
import io.tarry.server.show.Terminal;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;

/** {@code tarry delayed damaged}: lists and drops the records that fell due and could not be read. */
@Command(
        name = "damaged",
        description = "Lists the records that were set aside because they are damaged, or drops them.",
        sortOptions = false)
@SuppressWarnings("NullAway.Init") // Picocli sets the fields.
final class DamagedCommand implements Callable<Integer> {
    private static final int SHOWN_REMAINS_CHARS = 60;

    @Option(
            names = "--drop",
            description = "Drops the record that --handle names, or with --all every record that was set aside.")
    boolean drop;

    @Option(names = "--handle", paramLabel = "H", description = "The handle of the record to drop.")
    @Nullable
    String handle;

    @Option(names = "--all", description = "With --drop, drops all records that were set aside.")
    boolean all;

    @Mixin
    OutputOptions output;

    @Mixin
    ApiClient api;

    @Override
    public Integer call() {
        if (drop != (all || handle != null) || (all && handle != null)) {
            throw new ParameterException(
                    output.spec.commandLine(), "To drop records, give --drop with either --handle or --all");
        }
        if (handle != null) {
            JsonNode answer = drop(handle);
            boolean dropped = answer.path("dropped").asBoolean();
            output.print(answer, dropped ? "Dropped." : "No damaged record has that handle.");
            return dropped ? ExitCode.OK : ExitCode.SOFTWARE;
        }
        if (all) {
            dropAll();
        } else {
            list();
        }
        return ExitCode.OK;
    }

    private JsonNode drop(String named) {
        return api.call("POST", "/api/delayed/damaged/drop", Map.of("handle", named), null);
    }

    private void dropAll() {
        var dropped = new AtomicLong();
        forEachRecord(record -> dropped.addAndGet(
                drop(record.path("handle").asText()).path("dropped").asBoolean() ? 1 : 0));
        output.print(Json.object().put("dropped", dropped.get()), "Dropped " + dropped + ".");
    }

    private void list() {
        Table table = new Table().row("DUE", "TOPIC", "HANDLE", "POSITION", "REMAINS");
        var count = new AtomicLong();
        forEachRecord(record -> {
            count.incrementAndGet();
            if (output.json) {
                OutputOptions.println(output.out(), Terminal.json(record));
            } else {
                table.row(
                        Terminal.time(record.path("due").asLong()),
                        record.hasNonNull("topic")
                                ? Terminal.escape(record.get("topic").asText())
                                : "(deleted)",
                        Terminal.escape(record.path("handle").asText()),
                        record.path("position").asLong(),
                        readable(record.path("remains")));
            }
        });
        if (count.get() == 0) {
            output.note("No record has been set aside.");
        } else if (!output.json) {
            table.print(output.out());
        }
    }

    /** Shows the printable bytes and a dot for each other byte, as a hex dump does. */
    private static String readable(JsonNode remains) {
        String text = new String(HexFormat.of().parseHex(remains.path("hex").asText()), StandardCharsets.ISO_8859_1)
                .replaceAll("[^ -~]", ".");
        return text.substring(0, Math.min(text.length(), SHOWN_REMAINS_CHARS));
    }

    private void forEachRecord(Consumer<JsonNode> visitor) {
        var query = new HashMap<String, @Nullable Object>(Map.of("limit", TimerAdmin.MAX_PAGE_RECORDS));
        do {
            JsonNode page = api.get("/api/delayed/damaged", query);
            page.path("records").forEach(visitor);
            query.put("cursor", page.path("next").textValue());
        } while (query.get("cursor") != null);
    }
}
