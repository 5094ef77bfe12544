package io.tarry.server.ops;

import com.fasterxml.jackson.databind.JsonNode;
import io.tarry.scheduler.header.StoreCondition;
import io.tarry.scheduler.header.TimeSyntax;
import io.tarry.scheduler.header.TimerIds;
import io.tarry.scheduler.rule.Series;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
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
 * A record to produce, parsed from JSON in the format that an export writes. Its time and its id become ordinary delay
 * headers, so the broker validates it like any producer's record.
 *
 * @param id the record's id, normalised as the broker will store it
 * @param timed whether the record has a time, a rule or any other option of a delayed record. Such a record is refused for a topic that has delays
 *     disabled.
 */
record JsonRecord(
        String topic,
        OptionalInt partition,
        SimpleRecord content,
        CompressionType codec,
        @Nullable ByteBuffer id,
        boolean timed,
        StoreCondition condition,
        Series.@Nullable Occurrence occurrence) {

    private static final List<Map.Entry<String, String>> DELAY_HEADERS = List.of(
            Map.entry("due", "x-deliver-at"),
            Map.entry("delay", "x-delay"),
            Map.entry("level", "x-delay-level"),
            Map.entry("cron", "x-deliver-cron"),
            Map.entry("every", "x-deliver-every"),
            Map.entry("zone", "x-deliver-zone"),
            Map.entry("until", "x-deliver-until"),
            Map.entry("if", "x-delay-if"),
            Map.entry("expire", "x-delay-expire"),
            Map.entry("spread", "x-delay-spread"));

    /** The start of the year 10000. */
    private static final long MAX_OCCURRENCE_MS = 253_402_300_800_000L;

    /** Parses a record. Throws {@link IllegalArgumentException} with the cause and the remedy if it is invalid. */
    static JsonRecord of(JsonNode json, long nowMs) {
        if (!json.isObject()) {
            throw new IllegalArgumentException(
                    "A record must be a JSON object, not " + RecordFields.quoted(json) + ".");
        }
        json.fieldNames()
                .forEachRemaining(name -> require(
                        RecordSender.FIELDS.contains(name),
                        "There is no field '" + name + "'. A record has " + RecordSender.FIELDS + "."));
        if (!json.path("topic").isTextual()) {
            throw RecordFields.wrong("topic", json.path("topic"), "the topic's name as a string");
        }

        List<Header> headers = headersOf(json.path("headers"));
        int plainHeaders = headers.size();
        for (var time : DELAY_HEADERS) {
            if (json.hasNonNull(time.getKey())) {
                headers.add(
                        new RecordHeader(time.getValue(), RecordFields.time(json.get(time.getKey()), time.getKey())));
            }
        }
        for (JsonNode tag : tagsOf(json.path("tags"))) {
            headers.add(new RecordHeader("x-delay-tag", identifierOf(tag, "tags")));
        }
        boolean timed = headers.size() > plainHeaders;
        byte[] id = identifierOf(json.path("id"), "id");
        if (id != null) {
            headers.add(new RecordHeader("x-delay-id", id));
        }
        var content = new SimpleRecord(
                RecordFields.timestamp(json.path("timestamp")).orElse(nowMs),
                RecordFields.identifier(json.path("key"), "key"),
                RecordFields.bytes(json.path("value"), "value"),
                headers.toArray(Header[]::new));
        return new JsonRecord(
                json.get("topic").textValue(),
                RecordFields.wholeNumber(json.path("partition"), "partition", 0, Integer.MAX_VALUE).stream()
                        .mapToInt(Math::toIntExact)
                        .findFirst(),
                content,
                codecOf(json.path("compression")),
                id == null ? null : TimerIds.normalise(ByteBuffer.wrap(id)),
                timed,
                StoreCondition.named(json.path("if").asText("").strip()).orElse(StoreCondition.ALWAYS),
                occurrenceOf(json));
    }

    /** One tag may be given without an array around it. */
    private static List<JsonNode> tagsOf(JsonNode json) {
        if (RecordFields.isAbsent(json)) {
            return List.of();
        }
        return json.isArray() ? json.valueStream().toList() : List.of(json);
    }

    /** Reads the pending occurrence that an export writes for a series. It lets the series go on exactly where it was. */
    private static Series.@Nullable Occurrence occurrenceOf(JsonNode record) {
        JsonNode json = record.path("occurrence");
        if (RecordFields.isAbsent(json)) {
            return null;
        }
        OptionalLong timeMs = RecordFields.wholeNumber(
                json.path("time"), "occurrence.time", TimeSyntax.MIN_INSTANT_MS, MAX_OCCURRENCE_MS);
        OptionalLong spreadMs =
                RecordFields.wholeNumber(json.path("spreadMs"), "occurrence.spreadMs", 0, MAX_OCCURRENCE_MS);
        require(
                timeMs.isPresent()
                        && spreadMs.isPresent()
                        && record.hasNonNull("due")
                        && !record.hasNonNull("spread")
                        && (record.hasNonNull("cron") || record.hasNonNull("every")),
                "The field occurrence needs its time and spreadMs, and a record with due, cron or every, and no spread. Remove it to start the series afresh.");
        return new Series.Occurrence(timeMs.orElseThrow(), spreadMs.orElseThrow());
    }

    /**
     * Parses headers in either form: an array of names with values, in which a name may repeat, or an object with one
     * field for each header.
     */
    private static List<Header> headersOf(JsonNode json) {
        String form = "[{\"name\": \"trace\", \"value\": \"7\"}] or {\"trace\": \"7\"}";
        var headers = new ArrayList<Header>();
        // An object with just the fields "name" and "value" could mean one header or two, so it is refused below.
        if (json.isObject() && !isNameAndValue(json)) {
            for (Map.Entry<String, JsonNode> header : json.properties()) {
                headers.add(new RecordHeader(header.getKey(), RecordFields.bytes(header.getValue(), "headers")));
            }
            return headers;
        }
        if (!json.isArray() && !RecordFields.isAbsent(json)) {
            throw RecordFields.wrong("headers", json, form);
        }
        for (JsonNode header : json) {
            if (!isNameAndValue(header)) {
                throw RecordFields.wrong("headers", header, form);
            }
            headers.add(new RecordHeader(
                    header.get("name").textValue(), RecordFields.bytes(header.get("value"), "headers")));
        }
        return headers;
    }

    private static boolean isNameAndValue(JsonNode json) {
        return json.size() == 2 && json.path("name").isTextual() && json.has("value");
    }

    private static CompressionType codecOf(JsonNode json) {
        return Arrays.stream(CompressionType.values())
                .filter(codec -> codec.name.equalsIgnoreCase(RecordFields.isAbsent(json) ? "none" : json.asText()))
                .findAny()
                .orElseThrow(() -> RecordFields.wrong("compression", json, "none, gzip, snappy, lz4 or zstd"));
    }

    /**
     * Returns the value of the header for an id or a tag. The broker strips the quotes around an id, but a hexadecimal id is meant
     * literally, so one that is in quotes gets an extra pair.
     */
    private static byte @Nullable [] identifierOf(JsonNode json, String field) {
        byte[] id = RecordFields.identifier(json, field);
        if (id == null
                || !RecordFields.isHex(json)
                || TimerIds.normalise(ByteBuffer.wrap(id)).remaining() == id.length) {
            return id;
        }
        return ByteBuffer.allocate(id.length + 2)
                .put((byte) '"')
                .put(id)
                .put((byte) '"')
                .array();
    }

    private static void require(boolean holds, String otherwise) {
        if (!holds) {
            throw new IllegalArgumentException(otherwise);
        }
    }

    /**
     * Chooses the partition. It hashes the key as the Java client does, so that a key goes to the same partition
     * whoever sends it.
     */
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
