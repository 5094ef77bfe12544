package io.tarry.server.cli;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.tarry.server.cli.ImportReader.Row;
import io.tarry.server.show.Json;
import io.tarry.server.show.Terminal;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/**
 * {@code tarry delayed import}: has the broker validate all the records of a file, and schedules them only if all are
 * valid.
 */
@Command(
        name = "import",
        description = "Schedules the records of a file of JSON lines or a JSON array, if all of them are valid.",
        sortOptions = false)
@SuppressWarnings("NullAway.Init") // Picocli sets the fields.
final class ImportCommand implements Callable<Integer> {
    private static final int MAX_NAMED_ROWS = 100;
    private static final List<String> TIME_FIELDS = List.of("due", "delay", "level", "cron", "every");

    @Parameters(paramLabel = "FILE", arity = "0..1", description = "The file (default: standard input).")
    Path file = Path.of("-");

    @Option(
            names = "--topic",
            paramLabel = "T",
            description = "Sends every record to this topic, whatever the file says.")
    @Nullable
    String topic;

    @Option(
            names = {"--from-line", "--from-record"},
            paramLabel = "N",
            description = "Starts at this line, or this record of an array, to resume an interrupted import.")
    long firstNumber = 1;

    @Option(
            names = "--if",
            paramLabel = "absent|pending",
            description = "Stores each record only if its id is not pending, or only if it is.")
    @Nullable
    String condition;

    @Option(names = "--dry-run", description = "Only checks the records.")
    boolean dryRun;

    @Mixin
    OutputOptions output;

    @Mixin
    ApiClient api;

    private long imported;
    private long delivered;
    private long replaced;
    private long unnamed;
    private long ignored;

    @Override
    public Integer call() throws IOException {
        if (Files.isRegularFile(file)) {
            return importFrom(file);
        }
        boolean stdin = file.toString().equals("-");
        if (!stdin && (!Files.isReadable(file) || Files.isDirectory(file))) {
            throw new CommandFailure("There is no file " + file + " that can be read.");
        }
        // The input is read twice, to check it and to import it, so copy a pipe to a file first.
        Path copy = Files.createTempFile("tarry-import-", ".jsonl");
        copy.toFile().deleteOnExit();
        try (InputStream in = stdin ? System.in : Files.newInputStream(file);
                OutputStream out = Files.newOutputStream(copy)) {
            in.transferTo(out);
        }
        return importFrom(copy);
    }

    private int importFrom(Path source) throws IOException {
        long goodRows = check(source);
        if (dryRun) {
            output.print(Json.object().put("checked", goodRows), "Checked " + goodRows + ", and found nothing wrong.");
            return ExitCode.OK;
        }
        try (var reader = ImportReader.open(source, firstNumber)) {
            for (List<Row> chunk = reader.nextChunk(); !chunk.isEmpty(); chunk = reader.nextChunk()) {
                store(chunk, reader.unit());
            }
        }
        output.print(
                Json.object()
                        .put("imported", imported)
                        .put("alreadyDue", delivered)
                        .put("replaced", replaced)
                        .put("withoutId", unnamed)
                        .put("ignored", ignored),
                "Imported %d: %d already due and delivered, %d replacing a record with the same id."
                        .formatted(imported, delivered, replaced));
        if (ignored > 0) {
            output.note("Ignored " + Terminal.records(ignored) + " whose condition did not hold.");
        }
        if (unnamed > 0) {
            output.note("Records with no id: " + unnamed + ". Importing the file again would double those.");
        }
        return ExitCode.OK;
    }

    /** Validates all the records, and returns their number. Throws if any is invalid. */
    private long check(Path source) throws IOException {
        var problems = new TreeMap<Long, String>();
        long count = 0;
        try (var reader = ImportReader.open(source, firstNumber)) {
            for (List<Row> chunk = reader.nextChunk();
                    !chunk.isEmpty() && problems.size() < MAX_NAMED_ROWS;
                    chunk = reader.nextChunk()) {
                var wellFormed = new ArrayList<Row>();
                for (Row row : chunk) {
                    problemOf(row)
                            .ifPresentOrElse(
                                    problem -> problems.put(row.number(), describe(row, problem)),
                                    () -> wellFormed.add(row));
                }
                problems.putAll(problemsIn(post(wellFormed, /* onlyCheck= */ true), wellFormed));
                count += chunk.size();
            }
        }
        if (!problems.isEmpty()) {
            problems.values().stream().limit(MAX_NAMED_ROWS).forEach(output::note);
            throw new CommandFailure("Nothing was imported. Put the lines above right, and run this again.");
        }
        return count;
    }

    private static Optional<String> problemOf(Row row) {
        JsonNode record = row.record();
        if (record != null && record.isObject() && TIME_FIELDS.stream().noneMatch(record::hasNonNull)) {
            return Optional.of("It has no time. Give one of " + TIME_FIELDS + ".");
        }
        return Optional.ofNullable(row.problem());
    }

    private void store(List<Row> chunk, String unit) {
        long first = chunk.get(0).number();
        long last = chunk.get(chunk.size() - 1).number();
        ApiClient.Answer answer;
        try {
            answer = post(chunk, /* onlyCheck= */ false);
        } catch (CommandFailure e) {
            throw new CommandFailure(
                    "%1$s The %2$ss before %3$d were imported, and %2$ss %3$d to %4$d may have been. Look for those with 'delayed list', and go on with --from-%2$s."
                            .formatted(e.getMessage(), unit, first, last),
                    e);
        }
        if (!answer.isOk()) {
            problemsIn(answer, chunk).values().forEach(output::note);
            long next = answer.json().path("receipts").isEmpty() ? first : last + 1;
            throw new CommandFailure(
                    "The import stopped. The %1$ss before %2$d were imported, except any named above. Go on with --from-%1$s %2$d."
                            .formatted(unit, next));
        }
        for (JsonNode receipt : answer.json().path("receipts")) {
            if (receipt.path("ignored").asBoolean()) {
                ignored++;
                continue;
            }
            imported++;
            delivered += receipt.hasNonNull("offset") ? 1 : 0;
            replaced += receipt.path("replaced").asBoolean() ? 1 : 0;
        }
        unnamed += chunk.stream()
                .map(Row::record)
                .filter(record -> record != null && !record.hasNonNull("id"))
                .count();
    }

    /** Sends the rows to the broker. Throws unless the response has a result for the individual records. */
    private ApiClient.Answer post(List<Row> rows, boolean onlyCheck) {
        ArrayNode records = Json.object().arrayNode();
        for (Row row : rows) {
            if (topic != null && row.record() instanceof ObjectNode record) {
                record.put("topic", topic);
            }
            if (condition != null && row.record() instanceof ObjectNode record) {
                record.put("if", condition);
            }
            records.add(row.record());
        }
        ApiClient.Answer answer = api.exchange("POST", "/api/records", Map.of("dryRun", onlyCheck), records);
        if (!answer.json().has("receipts")) {
            throw answer.toFailure();
        }
        return answer;
    }

    private static Map<Long, String> problemsIn(ApiClient.Answer answer, List<Row> rows) {
        var problems = new TreeMap<Long, String>();
        for (JsonNode problem : answer.json().path("problems")) {
            Row row = rows.get(problem.path("index").asInt());
            problems.put(row.number(), describe(row, problem.path("error").asText()));
        }
        return problems;
    }

    private static String describe(Row row, String problem) {
        return row.place() + ": " + Terminal.escape(problem);
    }
}
