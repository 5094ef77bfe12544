package io.tarry.server.ops;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import io.tarry.scheduler.header.Ids;
import io.tarry.server.show.Json;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.concurrent.ThreadLocalRandom;
import org.apache.kafka.common.compress.Compression;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.internals.RecordHeader;
import org.apache.kafka.common.record.internal.CompressionType;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.record.internal.SimpleRecord;
import org.apache.kafka.common.utils.Utils;
import org.jspecify.annotations.Nullable;

/**
 * A record to produce, read from the JSON that an export writes. Its time and its id become ordinary delay headers, so
 * the broker judges it as it does any producer's.
 *
 * @param id as the broker will know it
 * @param timed whether it has a time, which must not end up as a plain header
 */
record Outgoing(
        String topic,
        OptionalInt partition,
        SimpleRecord content,
        CompressionType codec,
        @Nullable ByteBuffer id,
        boolean timed) {

    private static final List<Map.Entry<String, String>> TIME_HEADERS = List.of(
            Map.entry("due", "x-deliver-at"), Map.entry("delay", "x-delay"), Map.entry("level", "x-delay-level"));
    private static final List<String> FIELDS = List.of(
            "topic",
            "partition",
            "key",
            "value",
            "headers",
            "timestamp",
            "compression",
            "id",
            "due",
            "delay",
            "level",
            "handle");

    /** Throws {@link IllegalArgumentException} with the cause and the remedy. */
    static Outgoing of(JsonNode json, long nowMs) {
        require(json.isObject(), "A record must be a JSON object.");
        json.fieldNames()
                .forEachRemaining(name -> require(
                        FIELDS.contains(name), "There is no field '" + name + "'. A record has " + FIELDS + "."));
        require(json.path("topic").isTextual(), "Give the topic's name in the field topic.");

        List<Header> headers = headersOf(json.path("headers"));
        int plainHeaders = headers.size();
        for (var time : TIME_HEADERS) {
            if (json.hasNonNull(time.getKey())) {
                headers.add(new RecordHeader(
                        time.getValue(), json.get(time.getKey()).asText().getBytes(UTF_8)));
            }
        }
        boolean timed = headers.size() > plainHeaders;
        byte[] id = idOf(json.path("id"));
        if (id != null) {
            headers.add(new RecordHeader("x-delay-id", id));
        }
        var content = new SimpleRecord(
                number(json, "timestamp", -1, Long.MAX_VALUE).orElse(nowMs),
                Json.bytes(json.path("key"), "key"),
                Json.bytes(json.path("value"), "value"),
                headers.toArray(Header[]::new));
        return new Outgoing(
                json.get("topic").textValue(),
                number(json, "partition", 0, Integer.MAX_VALUE).stream()
                        .mapToInt(Math::toIntExact)
                        .findFirst(),
                content,
                CompressionType.forName(json.path("compression").asText("none")),
                id == null ? null : Ids.normalise(ByteBuffer.wrap(id)),
                timed);
    }

    private static List<Header> headersOf(JsonNode json) {
        String form = "The field headers must look like [{\"name\": \"trace\", \"value\": \"7\"}].";
        require(json.isArray() || json.isMissingNode() || json.isNull(), form);
        var headers = new ArrayList<Header>();
        for (JsonNode header : json) {
            require(header.size() == 2 && header.path("name").isTextual() && header.has("value"), form);
            headers.add(new RecordHeader(header.get("name").textValue(), Json.bytes(header.get("value"), "headers")));
        }
        return headers;
    }

    /** An id in hexadecimal is meant exactly, so one that would lose its quotes gets a pair to lose. */
    private static byte @Nullable [] idOf(JsonNode json) {
        byte[] id = Json.bytes(json, "id");
        if (id == null || !json.isObject() || Ids.normalise(ByteBuffer.wrap(id)).remaining() == id.length) {
            return id;
        }
        return ByteBuffer.allocate(id.length + 2)
                .put((byte) '"')
                .put(id)
                .put((byte) '"')
                .array();
    }

    private static OptionalLong number(JsonNode json, String field, long min, long max) {
        if (!json.hasNonNull(field)) {
            return OptionalLong.empty();
        }
        JsonNode number = json.get(field);
        require(
                number.isIntegralNumber()
                        && number.canConvertToLong()
                        && number.asLong() >= min
                        && number.asLong() <= max,
                "The field " + field + " must be a whole number from " + min + " to " + max + ", with no quotes.");
        return OptionalLong.of(number.asLong());
    }

    private static void require(boolean holds, String otherwise) {
        if (!holds) {
            throw new IllegalArgumentException(otherwise);
        }
    }

    /** The Java client's choice, so that a key's records stay together whoever sends them. */
    int partitionAmong(int count) {
        ByteBuffer key = content.key();
        return partition.orElseGet(() -> key == null
                ? ThreadLocalRandom.current().nextInt(count)
                : Utils.toPositive(Utils.murmur2(Utils.toArray(key))) % count);
    }

    ByteBuffer toBatch() {
        return MemoryRecords.withRecords(Compression.of(codec).build(), content)
                .buffer()
                .slice();
    }
}
