package io.tarry.server.show;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParseException;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.StreamReadFeature;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.cfg.JsonNodeFeature;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.tarry.broker.find.FoundRecord;
import io.tarry.scheduler.entry.HistoryEvent;
import io.tarry.scheduler.entry.TimerEntry;
import io.tarry.scheduler.header.TimerIds;
import io.tarry.scheduler.header.TimerOptions;
import io.tarry.scheduler.rule.Series;
import io.tarry.store.record.RecordCursor;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.util.HexFormat;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.regex.Pattern;
import org.apache.kafka.common.record.internal.CompressionType;
import org.apache.kafka.common.utils.Utils;
import org.jspecify.annotations.Nullable;

/**
 * Parses JSON, and converts records to JSON. A key, value or header value becomes a string if it is text, and otherwise
 * {@code {"hex": "00ff"}}.
 */
public final class Json {
    private static final JsonNodeFactory NODES = JsonNodeFactory.instance;
    /**
     * The most tokens in a request. Even a tiny JSON value takes a hundred bytes of heap, so a limit on bytes is not
     * enough. This allows 1,000 records with 80 headers each.
     */
    public static final int MAX_REQUEST_TOKENS = 500_000;

    private static final ObjectMapper MAPPER = mapper(StreamReadConstraints.defaults());
    private static final ObjectMapper REQUEST_MAPPER = mapper(
            StreamReadConstraints.builder().maxTokenCount(MAX_REQUEST_TOKENS).build());

    private static final Pattern UNEXPECTED_CHARACTER = Pattern.compile("^(Unexpected character) \\(('.') .*");

    private Json() {}

    private static ObjectMapper mapper(StreamReadConstraints constraints) {
        return JsonMapper.builder(
                        JsonFactory.builder().streamReadConstraints(constraints).build())
                .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
                .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
                // Keep the digits of a number exactly as written, so that parsing changes neither a payload nor a time.
                .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
                .disable(JsonNodeFeature.STRIP_TRAILING_BIGDECIMAL_ZEROES)
                .build();
    }

    public static ObjectNode object() {
        return NODES.objectNode();
    }

    public static JsonNode parse(String text) throws JsonProcessingException {
        return parse(MAPPER, text);
    }

    private static JsonNode parse(ObjectMapper mapper, String text) throws JsonProcessingException {
        try {
            return mapper.readTree(text);
        } catch (NumberFormatException e) {
            throw numberOutOfRange(e);
        }
    }

    /**
     * Returns a streaming parser, for input that is too large to parse at once. Closing the parser closes the stream.
     */
    public static JsonParser parser(InputStream in) throws IOException {
        return MAPPER.createParser(in);
    }

    /** Reads the value that starts at the parser's current token, and leaves what follows it. */
    public static JsonNode nextValue(JsonParser parser) throws IOException {
        try {
            return MAPPER.reader()
                    .without(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
                    .readTree(parser);
        } catch (NumberFormatException e) {
            throw numberOutOfRange(e);
        }
    }

    /**
     * Converts the unchecked exception that Jackson throws for a number such as {@code 1e99999999999} into a parse
     * error.
     */
    private static JsonProcessingException numberOutOfRange(NumberFormatException cause) {
        return new JsonParseException(null, "A number has too large an exponent", cause);
    }

    /**
     * Parses the body of a client's request, which may have at most {@link #MAX_REQUEST_TOKENS} names, values and
     * brackets.
     */
    public static JsonNode parseRequest(String text) throws JsonProcessingException {
        return parse(REQUEST_MAPPER, text);
    }

    /**
     * Encodes JSON as UTF-8. Unlike {@code toString().getBytes}, it preserves an unpaired surrogate, so that the
     * receiver can refuse it.
     */
    public static byte[] encode(JsonNode json) throws JsonProcessingException {
        return MAPPER.writeValueAsBytes(json);
    }

    /** Returns the cause of a parse error, without the advice for programmers that Jackson adds. */
    public static String reason(JsonProcessingException e) {
        return UNEXPECTED_CHARACTER
                .matcher(e.getOriginalMessage())
                .replaceFirst("$1 $2")
                .split(": | \\(", 2)[0];
    }

    /**
     * Converts a record to JSON. If it is larger than {@code maxBytes}, the field {@code omittedBytes} replaces its
     * content.
     */
    public static ObjectNode of(FoundRecord record, long maxBytes) {
        ObjectNode json = object().put("partition", record.partition()).put("offset", record.offset());
        return record.weight() > maxBytes
                ? omitContent(json, record.timestamp(), record.contentBytes())
                : addContent(json, record);
    }

    /** Converts a record of any size to JSON. */
    public static ObjectNode of(FoundRecord record) {
        return of(record, Long.MAX_VALUE);
    }

    private static ObjectNode omitContent(ObjectNode json, long timestamp, long bytes) {
        return json.put("timestamp", timestamp).put("omittedBytes", bytes);
    }

    /**
     * Converts a pending record to JSON, with everything that is needed to import it again. If it is larger than
     * {@code maxBytes}, the field {@code omittedBytes} replaces its content.
     */
    public static ObjectNode of(String topic, TimerEntry timer, long maxBytes) {
        ObjectNode json = object().put("topic", topic)
                .put("partition", timer.partition())
                .put("handle", timer.handle().toString());
        json.set("id", identifier(timer.id()));
        json.put("due", timer.dueMs());
        addOptions(json, timer.options());
        if (timer.codec() != CompressionType.NONE) {
            json.put("compression", timer.codec().name);
        }
        RecordCursor record = timer.record();
        return FoundRecord.weightOf(record) > maxBytes
                ? omitContent(json, timer.timestamp(), record.recordEnd() - record.contentAt())
                : addContent(json, FoundRecord.of(timer.partition(), -1, timer.timestamp(), record));
    }

    /** An id or a tag that is itself in quotes is written as hexadecimal. As text, it would lose its quotes when it is imported. */
    private static JsonNode identifier(@Nullable ByteBuffer id) {
        return id == null || TimerIds.normalise(id).equals(id) ? of(id) : hex(id);
    }

    /** Adds a field for each option that a pending record has. */
    public static void addOptions(ObjectNode json, TimerOptions options) {
        if (!options.tags().isEmpty()) {
            json.putArray("tags")
                    .addAll(options.tags().stream().map(Json::identifier).toList());
        }
        if (options.expireMs() != TimerOptions.NO_EXPIRY) {
            json.put("expire", options.expireMs());
        }
        Series series = options.series();
        if (series == null) {
            return;
        }
        if (series.cron().isEmpty()) {
            json.put("every", series.periodMs());
        } else {
            json.put("cron", series.cron());
        }
        if (!series.zone().isEmpty()) {
            json.put("zone", series.zone());
        }
        if (series.untilMs() != Series.NO_END) {
            json.put("until", series.untilMs());
        }
        json.putObject("occurrence")
                .put("time", series.occurrence().ruleTimeMs())
                .put("spreadMs", series.occurrence().spreadMs());
    }

    public static ObjectNode of(HistoryEvent event) {
        ObjectNode json =
                object().put("time", event.timeMs()).put("event", event.type().text());
        if (event.dueMs() != HistoryEvent.NO_DUE_TIME) {
            json.put("due", event.dueMs());
        }
        return event.type() == HistoryEvent.Type.DELIVERED
                ? json.put("partition", event.partition()).put("offset", event.offset())
                : json;
    }

    private static ObjectNode addContent(ObjectNode json, FoundRecord record) {
        json.put("timestamp", record.timestamp());
        json.set("key", of(record.key()));
        json.set("value", of(record.value()));
        ArrayNode headers = json.putArray("headers");
        record.headers()
                .forEach(
                        header -> headers.addObject().put("name", header.name()).set("value", of(header.value())));
        return json;
    }

    public static JsonNode of(@Nullable ByteBuffer bytes) {
        if (bytes == null) {
            return NODES.nullNode();
        }
        return textOf(bytes).<JsonNode>map(NODES::textNode).orElseGet(() -> hex(bytes));
    }

    /** Returns the number, or null for a JSON null. */
    public static @Nullable Long orNull(OptionalLong number) {
        return number.isPresent() ? number.getAsLong() : null;
    }

    public static JsonNode hex(ByteBuffer bytes) {
        return object().put("hex", HexFormat.of().formatHex(Utils.toArray(bytes)));
    }

    /** Returns the bytes as text, if they are UTF-8 with no control characters except tabs and line ends. */
    private static Optional<String> textOf(ByteBuffer bytes) {
        try {
            return Optional.of(UTF_8.newDecoder().decode(bytes.duplicate()).toString())
                    .filter(text -> text.chars().noneMatch(c -> Character.isISOControl(c) && "\t\r\n".indexOf(c) < 0));
        } catch (CharacterCodingException e) {
            return Optional.empty();
        }
    }
}
