package io.tarry.server.cli;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.tarry.server.cli.JsonLines.Line;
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

/** {@code tarry delayed import}: has the broker check every line, and only then schedules any. */
@Command(
        name = "import",
        description = "Schedules the records of a file of JSON lines, if all of them are good.",
        sortOptions = false)
@SuppressWarnings("NullAway.Init") // Picocli sets the fields.
final class ImportCommand implements Callable<Integer> {
    private static final int MAX_NAMED_LINES = 100;
    private static final List<String> TIME_FIELDS = List.of("due", "delay", "level");

    @Parameters(paramLabel = "FILE", arity = "0..1", description = "The file (default: standard input).")
    Path file = Path.of("-");

    @Option(
            names = "--topic",
            paramLabel = "T",
            description = "Sends every record to this topic, whatever its line says.")
    @Nullable
    String topic;

    @Option(
            names = "--from-line",
            paramLabel = "N",
            description = "Starts at this line, to finish an import that stopped.")
    long firstLine = 1;

    @Option(names = "--dry-run", description = "Only checks the lines.")
    boolean dryRun;

    @Mixin
    Output output;

    @Mixin
    ApiClient api;

    private long imported;
    private long delivered;
    private long replaced;
    private long unnamed;

    @Override
    public Integer call() throws IOException {
        if (Files.isRegularFile(file)) {
            return importFrom(file);
        }
        boolean stdin = file.toString().equals("-");
        if (!stdin && (!Files.isReadable(file) || Files.isDirectory(file))) {
            throw new CommandFailure("There is no file " + file + " that can be read.");
        }
        // A pipe cannot be read twice.
        Path copy = Files.createTempFile("tarry-import-", ".jsonl");
        copy.toFile().deleteOnExit();
        try (InputStream in = stdin ? System.in : Files.newInputStream(file);
                OutputStream out = Files.newOutputStream(copy)) {
            in.transferTo(out);
        }
        return importFrom(copy);
    }

    private int importFrom(Path source) throws IOException {
        long goodLines = check(source);
        if (dryRun) {
            output.print(
                    Json.object().put("checked", goodLines), "Checked " + goodLines + ", and found nothing wrong.");
            return ExitCode.OK;
        }
        try (var lines = new JsonLines(source, firstLine)) {
            for (List<Line> chunk = lines.nextChunk(); !chunk.isEmpty(); chunk = lines.nextChunk()) {
                store(chunk);
            }
        }
        output.print(
                Json.object()
                        .put("imported", imported)
                        .put("alreadyDue", delivered)
                        .put("replaced", replaced)
                        .put("withoutId", unnamed),
                "Imported %d: %d already due and delivered, %d replacing a record with the same id."
                        .formatted(imported, delivered, replaced));
        if (unnamed > 0) {
            output.note("Records with no id: " + unnamed + ". Importing the file again would double those.");
        }
        return ExitCode.OK;
    }

    /** Returns the number of records, if all are good. */
    private long check(Path source) throws IOException {
        var problems = new TreeMap<Long, String>();
        long count = 0;
        try (var lines = new JsonLines(source, firstLine)) {
            for (List<Line> chunk = lines.nextChunk();
                    !chunk.isEmpty() && problems.size() < MAX_NAMED_LINES;
                    chunk = lines.nextChunk()) {
                var wellFormed = new ArrayList<Line>();
                for (Line line : chunk) {
                    problemOf(line)
                            .ifPresentOrElse(
                                    problem -> problems.put(line.number(), problem), () -> wellFormed.add(line));
                }
                problems.putAll(problemsIn(post(wellFormed, /* onlyCheck= */ true), wellFormed));
                count += chunk.size();
            }
        }
        if (!problems.isEmpty()) {
            problems.entrySet().stream()
                    .limit(MAX_NAMED_LINES)
                    .forEach(problem -> name(problem.getKey(), problem.getValue()));
            throw new CommandFailure("Nothing was imported. Put the lines above right, and run this again.");
        }
        return count;
    }

    private static Optional<String> problemOf(Line line) {
        JsonNode record = line.record();
        if (record != null && record.isObject() && TIME_FIELDS.stream().noneMatch(record::hasNonNull)) {
            return Optional.of("It has no time. Give one of " + TIME_FIELDS + ".");
        }
        return Optional.ofNullable(line.problem());
    }

    private void store(List<Line> chunk) {
        long first = chunk.get(0).number();
        long last = chunk.get(chunk.size() - 1).number();
        ApiClient.Answer answer;
        try {
            answer = post(chunk, /* onlyCheck= */ false);
        } catch (CommandFailure e) {
            throw new CommandFailure(
                    "%s Lines before %d were imported, and lines %d to %d may have been. Look for those with 'delayed list', and go on with --from-line."
                            .formatted(e.getMessage(), first, first, last),
                    e);
        }
        if (!answer.isOk()) {
            problemsIn(answer, chunk).forEach(this::name);
            long next = answer.json().path("receipts").isEmpty() ? first : last + 1;
            throw new CommandFailure(
                    "The import stopped. Lines before %d were imported, except any named above. Go on with --from-line %d."
                            .formatted(next, next));
        }
        for (JsonNode receipt : answer.json().path("receipts")) {
            imported++;
            delivered += receipt.hasNonNull("offset") ? 1 : 0;
            replaced += receipt.path("replaced").asBoolean() ? 1 : 0;
        }
        unnamed += chunk.stream()
                .map(Line::record)
                .filter(record -> record != null && !record.hasNonNull("id"))
                .count();
    }

    /** Throws unless the answer says what became of each line. */
    private ApiClient.Answer post(List<Line> lines, boolean onlyCheck) {
        ArrayNode records = Json.object().arrayNode();
        for (Line line : lines) {
            records.add(
                    topic != null && line.record() instanceof ObjectNode record
                            ? record.put("topic", topic)
                            : line.record());
        }
        ApiClient.Answer answer = api.exchange("POST", "/api/records", Map.of("dryRun", onlyCheck), records);
        if (!answer.json().has("receipts")) {
            throw answer.toFailure();
        }
        return answer;
    }

    private static Map<Long, String> problemsIn(ApiClient.Answer answer, List<Line> lines) {
        var problems = new TreeMap<Long, String>();
        for (JsonNode problem : answer.json().path("problems")) {
            problems.put(
                    lines.get(problem.path("index").asInt()).number(),
                    problem.path("error").asText());
        }
        return problems;
    }

    private void name(long line, String problem) {
        output.note("Line " + line + ": " + Terminal.escape(problem));
    }
}
