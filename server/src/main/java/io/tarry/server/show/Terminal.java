package io.tarry.server.show;

import com.fasterxml.jackson.databind.JsonNode;
import java.time.Instant;

/** JSON for a terminal: on one line, and with nothing that a terminal would act on. */
public final class Terminal {
    private Terminal() {}

    /** The JSON itself, with invisible characters as escapes. */
    public static String json(JsonNode json) {
        return escape(json.toString());
    }

    /** A record in the form of {@link Json#of(FoundRecord)}. */
    public static String record(JsonNode record) {
        var line = new StringBuilder("partition %d offset %d %s"
                .formatted(
                        record.path("partition").asInt(),
                        record.path("offset").asLong(),
                        time(record.path("timestamp").asLong())));
        return line.append(content(record)).toString();
    }

    /** A record's key, value and headers, each after a space. */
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
