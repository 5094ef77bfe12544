package io.tarry.server.cli;

import com.fasterxml.jackson.databind.JsonNode;
import io.tarry.server.show.Json;
import io.tarry.server.show.Table;
import io.tarry.server.show.Terminal;
import io.tarry.store.memory.HeapLimits;
import java.util.Collections;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/** {@code tarry delayed}: shows and acts on the pending records of a running broker. */
@Command(
        name = "delayed",
        description = "Shows, changes, pauses, exports and imports pending records.",
        subcommands = {
            EditCommand.Cancel.class,
            EditCommand.Release.class,
            EditCommand.Move.class,
            HistoryCommand.class,
            ImportCommand.class,
            DamagedCommand.class
        })
@SuppressWarnings("NullAway.Init") // Picocli sets the fields.
public final class DelayedCommand {
    private static final int MAX_LISTED = 100_000;
    private static final int CELL_CHARS = 40;

    @Spec
    CommandSpec spec;

    @Command(description = "Lists pending records, soonest first.", sortOptions = false)
    void list(
            @Mixin PendingRangeOptions range,
            @Option(
                            names = "--limit",
                            paramLabel = "N",
                            defaultValue = "100",
                            description = "The maximum number of records to list (default: 100).")
                    int limit,
            @Option(
                            names = "--cursor",
                            paramLabel = "C",
                            description = "Continues from the cursor that an earlier listing printed.")
                    @Nullable
                    String cursor,
            @Option(names = "--all", description = "Lists every record of the topic, with no limit.") boolean all,
            @Option(names = "--dry-run", description = "Only says how many records there are.") boolean dryRun,
            @Mixin OutputOptions output,
            @Mixin ApiClient api) {
        if (range.topic == null && (all || range.tag != null || range.tagHex != null)) {
            throw new ParameterException(output.spec.commandLine(), "--tag and --all need --topic");
        }
        if (dryRun) {
            long count = range.count(api, cursor);
            output.print(Json.object().put("count", count), "Would list " + Terminal.records(count) + ".");
            return;
        }
        if (limit < 1 || limit > MAX_LISTED) {
            throw new ParameterException(
                    output.spec.commandLine(), "--limit must be from 1 to " + MAX_LISTED + "; export has no limit");
        }
        Table table = new Table().row("DUE", "TOPIC", "PARTITION", "HANDLE", "ID", "KEY", "VALUE", "REPEATS");
        var listed = new AtomicLong();
        String next = range.walk(api, cursor, all ? Long.MAX_VALUE : limit, output::note, record -> {
            listed.incrementAndGet();
            if (output.json) {
                OutputOptions.println(output.out(), Terminal.json(record));
            } else {
                addRow(table, record);
                if (listed.get() % MAX_LISTED == 0) {
                    table.printAndClear(output.out());
                }
            }
        });
        if (listed.get() == 0) {
            output.note("No such record is pending.");
        } else if (!output.json) {
            table.print(output.out());
        }
        if (listed.get() > 0 && (all || range.tag != null || range.tagHex != null)) {
            output.note("Listed " + Terminal.records(listed.get()) + ".");
        }
        if (next != null) {
            output.note("There may be more. Go on with --cursor " + Terminal.escape(next));
        }
    }

    private static void addRow(Table table, JsonNode record) {
        table.row(
                Terminal.time(record.path("due").asLong()),
                Terminal.escape(record.path("topic").asText()),
                record.path("partition").asInt(),
                Terminal.escape(record.path("handle").asText()),
                cell(record.path("id")),
                record.has("omittedBytes") ? "..." : cell(record.path("key")),
                record.has("omittedBytes") ? "(" + record.get("omittedBytes") + " bytes)" : cell(record.path("value")),
                ruleOf(record));
    }

    private static String ruleOf(JsonNode record) {
        if (record.has("every")) {
            return "every " + Terminal.duration(record.get("every").asLong());
        }
        return record.has("cron")
                ? Terminal.escape(
                        record.get("cron").asText() + " " + record.path("zone").asText("UTC"))
                : "-";
    }

    private static String cell(JsonNode bytes) {
        String text = bytes.isNull() ? "-" : Terminal.bytes(bytes);
        return text.codePointCount(0, text.length()) <= CELL_CHARS
                ? text
                : text.substring(0, text.offsetByCodePoints(0, CELL_CHARS - 3)) + "...";
    }

    @Command(description = "Shows one pending record in full.", sortOptions = false)
    void show(@Mixin PendingRecordOptions name, @Mixin OutputOptions output, @Mixin ApiClient api) {
        JsonNode record = api.get("/api/delayed/record", name.query());
        if (record.has("omittedBytes")) {
            throw new CommandFailure(tooLarge(record));
        }
        if (output.json) {
            OutputOptions.println(output.out(), Terminal.json(record));
            return;
        }
        Table table = new Table()
                .row("topic", Terminal.escape(record.path("topic").asText()))
                .row("partition", record.path("partition").asInt())
                .row("handle", Terminal.escape(record.path("handle").asText()))
                .row("id", Terminal.bytes(record.path("id")))
                .row("due", Terminal.time(record.path("due").asLong()));
        addOptions(table, record);
        table.row("timestamp", Terminal.time(record.path("timestamp").asLong()))
                .row("key", Terminal.bytes(record.path("key")))
                .row("value", Terminal.bytes(record.path("value")));
        for (JsonNode header : record.path("headers")) {
            table.row("header", Terminal.json(header.path("name")) + "=" + Terminal.bytes(header.path("value")));
        }
        table.print(output.out());
    }

    private static void addOptions(Table table, JsonNode record) {
        if (record.has("occurrence")) {
            table.row("repeats", ruleOf(record));
        }
        if (record.has("until")) {
            table.row("until", Terminal.time(record.get("until").asLong()));
        }
        if (record.has("expire")) {
            table.row("expires", record.get("expire").asLong() + " ms after it is due");
        }
        record.path("tags").forEach(tag -> table.row("tag", Terminal.bytes(tag)));
    }

    @Command(
            description = "Holds back the delivery of one topic, or of all. Its records stay pending.",
            sortOptions = false)
    void pause(
            @Option(names = "--topic", paramLabel = "T", description = "Only this topic.") @Nullable String topic,
            @Mixin OutputOptions output,
            @Mixin ApiClient api) {
        output.print(
                api.call("POST", "/api/delayed/pause", Collections.singletonMap("topic", topic), null),
                deliveryOf(topic) + " is paused.");
    }

    @Command(description = "Ends the pause of one topic, or of the whole broker.", sortOptions = false)
    void resume(
            @Option(names = "--topic", paramLabel = "T", description = "Only this topic.") @Nullable String topic,
            @Mixin OutputOptions output,
            @Mixin ApiClient api) {
        JsonNode answer = api.call("POST", "/api/delayed/resume", Collections.singletonMap("topic", topic), null);
        output.print(answer, deliveryOf(topic) + " is resumed.");
        if (answer.path("brokerPaused").asBoolean()) {
            output.note("The whole broker is still paused. 'tarry delayed resume' ends that.");
        }
    }

    private static String deliveryOf(@Nullable String topic) {
        return topic == null ? "The broker's delivery" : "Delivery to " + Terminal.escape(topic);
    }

    @Command(
            description = "Shows the number of pending records, and how late recent deliveries were.",
            sortOptions = false)
    void stats(
            @Option(names = "--topic", paramLabel = "T", description = "Counts only this topic's records.") @Nullable
                    String topic,
            @Mixin OutputOptions output,
            @Mixin ApiClient api) {
        JsonNode stats = api.get("/api/delayed/stats", Collections.singletonMap("topic", topic));
        if (output.json) {
            OutputOptions.println(output.out(), Terminal.json(stats));
            return;
        }
        new Table()
                .row("pending", stats.path("pending").asLong())
                .row(
                        "next due",
                        stats.hasNonNull("nextDue")
                                ? Terminal.time(stats.get("nextDue").asLong())
                                : "-")
                .row("damaged", stats.path("damaged").asLong())
                .row("release", releaseState(stats))
                .row("lateness", lateness(stats.path("lateness")))
                .row(
                        "since start",
                        "%d released, %d cancelled, %d replaced, %d cancels missed, %d expired, %d ignored"
                                .formatted(
                                        stats.path("released").asLong(),
                                        stats.path("cancelled").asLong(),
                                        stats.path("replaced").asLong(),
                                        stats.path("missedCancels").asLong(),
                                        stats.path("expired").asLong(),
                                        stats.path("ignored").asLong()))
                .print(output.out());
        if (!stats.path("topics").isEmpty()) {
            Table topics = new Table().row().row("TOPIC", "PENDING");
            stats.path("topics").forEachEntry((name, count) -> topics.row(Terminal.escape(name), count.asLong()));
            topics.print(output.out());
        }
    }

    private static String releaseState(JsonNode stats) {
        String topics = stats.path("pausedTopics")
                .valueStream()
                .map(name -> Terminal.escape(name.asText()))
                .collect(Collectors.joining(", "));
        return (stats.path("paused").asBoolean() ? "paused" : "running")
                + (topics.isEmpty() ? "" : "; paused topics: " + topics);
    }

    private static String lateness(JsonNode late) {
        return late.path("records").asLong() == 0
                ? "nothing released in the last minute"
                : "median %d ms, 99%% %d ms, most %d ms"
                        .formatted(
                                late.path("medianMs").asLong(),
                                late.path("p99Ms").asLong(),
                                late.path("maxMs").asLong());
    }

    @Command(
            description =
                    "Prints pending records as lines of JSON, for import. They stay pending. Exits with 1 if any record cannot be exported.",
            sortOptions = false)
    int export(@Mixin PendingRangeOptions range, @Mixin ApiClient api) {
        var count = new AtomicLong();
        var leftOut = new AtomicLong();
        Consumer<String> onLeftOut = problem -> {
            spec.commandLine().getErr().println(problem);
            leftOut.incrementAndGet();
        };
        range.walk(api, null, Long.MAX_VALUE, onLeftOut, record -> {
            if (record.has("omittedBytes")) {
                onLeftOut.accept(tooLarge(record));
            } else {
                OutputOptions.println(spec.commandLine().getOut(), Terminal.json(record));
                count.incrementAndGet();
            }
        });
        spec.commandLine().getErr().println("Exported " + Terminal.records(count.get()) + ".");
        return leftOut.get() == 0 ? ExitCode.OK : ExitCode.SOFTWARE;
    }

    private static String tooLarge(JsonNode record) {
        return "The record with the handle %s takes %d bytes, which is too much to send as JSON. To get it, %s."
                .formatted(
                        Terminal.escape(record.path("handle").asText()),
                        record.path("omittedBytes").asLong(),
                        HeapLimits.RAISE_HEAP);
    }
}
