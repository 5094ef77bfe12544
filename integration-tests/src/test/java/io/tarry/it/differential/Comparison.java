package io.tarry.it.differential;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toList;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;

/** Finds every disagreement between two transcripts that is not a known difference, and reports them together. */
final class Comparison {
    private static final int MAX_VALUE_CHARS = 300;

    private Comparison() {}

    /** Returns a report of the differences, which is empty if the brokers agree. */
    static String report(Transcript kafka, Transcript tarry, List<KnownDifference> known) {
        var report = new StringBuilder();
        kafka.breakdowns().forEach(breakdown -> report.append("Kafka broke off %s\n".formatted(breakdown)));
        tarry.breakdowns().forEach(breakdown -> report.append("Tarry broke off %s\n".formatted(breakdown)));
        differences(kafka, tarry).stream()
                .filter(difference -> known.stream().noneMatch(entry -> entry.covers(difference)))
                .collect(groupingBy(difference -> difference.step().title(), LinkedHashMap::new, toList()))
                .forEach((title, differences) ->
                        report.append(title).append('\n').append(describe(differences)));
        return report.toString();
    }

    /**
     * Compares the steps that both transcripts have. If a step is in only one, the scenario broke down earlier on the
     * other broker, and that breakdown is reported instead.
     */
    static List<Difference> differences(Transcript kafka, Transcript tarry) {
        var found = new ArrayList<Difference>();
        kafka.answers().forEach((step, expected) -> {
            JsonNode actual = tarry.answers().get(step);
            if (actual != null) {
                compare(step, "", expected, actual, found);
            } else if (tarry.breakdowns().isEmpty()) {
                compare(step, "", expected, MissingNode.getInstance(), found);
            }
        });
        return found;
    }

    private static void compare(Step step, String path, JsonNode kafka, JsonNode tarry, List<Difference> found) {
        if (kafka.isObject() && tarry.isObject()) {
            var fields = new TreeSet<String>();
            kafka.fieldNames().forEachRemaining(fields::add);
            tarry.fieldNames().forEachRemaining(fields::add);
            for (String field : fields) {
                String separator = path.isEmpty() || field.startsWith("[") ? "" : ".";
                compare(step, path + separator + field, kafka.path(field), tarry.path(field), found);
            }
        } else if (!kafka.equals(tarry)) {
            found.add(new Difference(step, path, text(kafka), text(tarry)));
        }
    }

    /** Describes the differences. One that is the same in many versions is listed once. */
    private static String describe(List<Difference> differences) {
        var versionsByText = new LinkedHashMap<String, Set<Integer>>();
        for (Difference difference : differences) {
            String text = "%s\n        Kafka: %s\n        Tarry: %s"
                    .formatted(difference.path(), shorten(difference.kafka()), shorten(difference.tarry()));
            versionsByText
                    .computeIfAbsent(Script.ROUND_SUFFIX.matcher(text).replaceAll(""), first -> new TreeSet<>())
                    .add(difference.step().version());
        }
        return versionsByText.entrySet().stream()
                .map(entry -> "    v%s %s\n".formatted(entry.getValue(), entry.getKey()))
                .collect(joining());
    }

    private static String text(JsonNode node) {
        if (node.isMissingNode()) {
            return Difference.ABSENT;
        }
        return node.isTextual() && !node.asText().isEmpty() ? node.asText() : node.toString();
    }

    private static String shorten(String value) {
        return value.length() <= MAX_VALUE_CHARS ? value : value.substring(0, MAX_VALUE_CHARS) + "...";
    }
}
