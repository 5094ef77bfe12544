package io.tarry.server.cli;

import com.fasterxml.jackson.databind.JsonNode;
import io.tarry.scheduler.history.HistoryReader;
import io.tarry.server.show.Terminal;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ArgGroup;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code tarry delayed history}: says what has happened to an id. */
@Command(name = "history", description = "Shows what has happened to an id, oldest first.", sortOptions = false)
@SuppressWarnings("NullAway.Init") // Picocli sets the fields.
final class HistoryCommand implements Runnable {
    private static final String COLUMNS = "%-24s  %-13s  %-24s  %s";

    /** The id as text or in hexadecimal. Exactly one is given. */
    static final class Id {
        @Option(names = "--id", paramLabel = "ID", description = "The id, as text.")
        @Nullable
        String text;

        @Option(names = "--id-hex", paramLabel = "HEX", description = "The id, as hexadecimal bytes.")
        @Nullable
        String hex;
    }

    @Option(names = "--topic", paramLabel = "T", required = true, description = "The id's topic.")
    String topic;

    @ArgGroup(multiplicity = "1")
    Id id;

    @Mixin
    OutputOptions output;

    @Mixin
    ApiClient api;

    private long events;

    @Override
    public void run() {
        var query =
                new HashMap<String, @Nullable Object>(Map.of("topic", topic, "limit", HistoryReader.MAX_PAGE_EVENTS));
        query.put("id", id.text);
        query.put("idHex", id.hex);
        api.forEachPage("GET", "/api/delayed/history", query, page -> {
            page.path("events").forEach(this::print);
            if (events == 0) {
                long historyMs = page.path("historyMs").asLong();
                output.note(
                        historyMs == 0
                                ? "The topic keeps no history. Set its delay.history.ms above 0 to keep one."
                                : "Nothing has happened to that id within the topic's delay.history.ms of " + historyMs
                                        + ".");
            }
        });
    }

    /** A series can have millions of events, so the columns have fixed widths and each row is printed at once. */
    private void print(JsonNode event) {
        if (events++ == 0 && !output.json) {
            OutputOptions.println(output.out(), COLUMNS.formatted("TIME", "EVENT", "DUE", "WHERE"));
        }
        String where = event.has("offset")
                ? "partition " + event.path("partition").asInt() + ", offset "
                        + event.get("offset").asLong()
                : "";
        output.print(
                event,
                COLUMNS.formatted(
                                Terminal.time(event.path("time").asLong()),
                                Terminal.escape(event.path("event").asText()),
                                event.has("due")
                                        ? Terminal.time(event.get("due").asLong())
                                        : "-",
                                where)
                        .stripTrailing());
    }
}
