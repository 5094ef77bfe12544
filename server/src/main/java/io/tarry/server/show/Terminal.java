package io.tarry.server.show;

import com.fasterxml.jackson.databind.JsonNode;
import java.time.Instant;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** Formats JSON and records for a terminal: on one line, with control characters escaped. */
public final class Terminal {
    private Terminal() {}

    /** Returns the JSON as text, with invisible characters escaped. */
    public static String json(JsonNode json) {
        return escape(json.toString());
    }

    /** Formats a record, given as the JSON from {@link Json#of(FoundRecord)}, as one line. */
    public static String record(JsonNode record) {
        var line = new StringBuilder("partition %d offset %d %s"
                .formatted(
                        record.path("partition").asInt(),
                        record.path("offset").asLong(),
                        time(record.path("timestamp").asLong())));
        return line.append(content(record)).toString();
    }

    /** Formats a record's key, value and headers, each preceded by a space. */
    public static String content(JsonNode record) {
        var line = new StringBuilder(" key=" + bytes(record.path("key")) + " value=" + bytes(record.path("value")));
        for (JsonNode header : record.path("headers")) {
            line.append(" header ")
                    .append(json(header.path("name")))
                    .append('=')
                    .append(bytes(header.path("value")));
        }
        return line.toString();
    }

    public static String time(long epochMs) {
        return Instant.ofEpochMilli(epochMs).toString();
    }

    /** Writes a duration as a header would, in the largest unit that it is a whole number of, such as "90m". */
    public static String duration(long ms) {
        return Stream.of(
                        Map.entry("d", TimeUnit.DAYS),
                        Map.entry("h", TimeUnit.HOURS),
                        Map.entry("m", TimeUnit.MINUTES),
                        Map.entry("s", TimeUnit.SECONDS))
                .filter(unit -> ms % unit.getValue().toMillis(1) == 0)
                .map(unit -> ms / unit.getValue().toMillis(1) + unit.getKey())
                .findFirst()
                .orElse(ms + "ms");
    }

    /** Returns a size such as "1,204.5 MB". */
    public static String megabytes(long bytes) {
        return String.format(Locale.ROOT, "%,.1f MB", bytes / 1e6);
    }

    /** Returns "1 record" or "5 records". */
    public static String records(long count) {
        return count + (count == 1 ? " record" : " records");
    }

    public static String bytes(JsonNode bytes) {
        return bytes.isObject() ? "0x" + escape(bytes.path("hex").asText()) : json(bytes);
    }

    public static String escape(String text) {
        var out = new StringBuilder();
        text.chars().forEach(c -> {
            switch (Character.getType(c)) {
                case Character.CONTROL, Character.FORMAT, Character.LINE_SEPARATOR, Character.PARAGRAPH_SEPARATOR ->
                    out.append("\\u%04x".formatted(c));
                default -> out.append((char) c);
            }
        });
        return out.toString();
    }
}
