package io.tarry.it.differential;

import static java.util.stream.Collectors.toSet;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** One broker's normalised responses, and the scenarios that broke down on it. */
final class Transcript {
    private final Map<Step, JsonNode> answers = new LinkedHashMap<>();
    private final List<String> breakdowns = new ArrayList<>();

    void add(Step step, JsonNode answer) {
        if (answers.putIfAbsent(step, answer) != null) {
            throw new IllegalArgumentException("Two steps are labelled " + step.title());
        }
    }

    void addBreakdown(String description) {
        breakdowns.add(description);
    }

    Map<Step, JsonNode> answers() {
        return Collections.unmodifiableMap(answers);
    }

    List<String> breakdowns() {
        return List.copyOf(breakdowns);
    }

    Set<String> versionsUsed() {
        return answers.keySet().stream()
                .map(step -> Versions.name(step.api(), step.version()))
                .collect(toSet());
    }

    void writeTo(Path file) throws IOException {
        var lines = new ArrayList<String>();
        answers.forEach((step, answer) -> lines.add("%s, v%d %s".formatted(step.title(), step.version(), answer)));
        Files.write(file, lines);
    }
}
