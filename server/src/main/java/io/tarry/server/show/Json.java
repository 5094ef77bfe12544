package io.tarry.server.show;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.StreamReadFeature;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.tarry.broker.find.FoundRecord;
import io.tarry.scheduler.entry.TimerEntry;
import io.tarry.scheduler.header.Ids;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.util.HexFormat;
import java.util.Optional;
import org.apache.kafka.common.record.internal.CompressionType;
import org.apache.kafka.common.utils.Utils;
import org.jspecify.annotations.Nullable;

/** Records as JSON. A key, value or header value is a string if it is text, and otherwise {@code {"hex": "00ff"}}. */
public final class Json {
    private static final JsonNodeFactory NODES = JsonNodeFactory.instance;
    private static final ObjectMapper MAPPER = JsonMapper.builder()
            .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
            .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
            .build();

    private Json() {}

    public static ObjectNode object() {
        return NODES.objectNode();
    }

    public static JsonNode parse(String text) throws JsonProcessingException {
        return MAPPER.readTree(text);
    }

    /** Unlike the bytes of {@code toString}, this keeps half a surrogate pair, for its reader to refuse. */
    public static byte[] encode(JsonNode json) throws JsonProcessingException {
        return MAPPER.writeValueAsBytes(json);
    }

    /** What is wrong, without the parser's advice to programmers. */
    public static String reason(JsonProcessingException e) {
        return e.getOriginalMessage().split(": | \\(", 2)[0];
    }

    public static ObjectNode of(FoundRecord record) {
        return addContent(object().put("partition", record.partition()).put("offset", record.offset()), record);
    }

    /** All that it takes to schedule a pending record again. */
    public static ObjectNode of(String topic, TimerEntry held) {
        ObjectNode json = object().put("topic", topic)
                .put("partition", held.partition())
                .put("handle", held.handle().toString());
        ByteBuffer id = held.id();
        // As text, an id that is itself in quotes would lose them on its way back.
        json.set("id", id == null || Ids.normalise(id).equals(id) ? of(id) : hex(id));
        json.put("due", held.dueMs());
        if (held.codec() != CompressionType.NONE) {
            json.put("compression", held.codec().name);
        }
        return addContent(json, FoundRecord.of(held.partition(), -1, held.timestamp(), held.record()));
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

    private static JsonNode hex(ByteBuffer bytes) {
        return object().put("hex", HexFormat.of().formatHex(Utils.toArray(bytes)));
    }

    /**
     * The reverse of {@link #of(ByteBuffer)}. A whole number stands for its digits, as databases write keys and ids so.
     *
     * @throws IllegalArgumentException naming the field, if the JSON is anything else
     */
    public static byte @Nullable [] bytes(JsonNode json, String field) {
        if (json.isNull() || json.isMissingNode()) {
            return null;
        }
        if ((json.isTextual() || json.isIntegralNumber()) && UTF_8.newEncoder().canEncode(json.asText())) {
            return json.asText().getBytes(UTF_8);
        }
        String hex = json.size() == 1 ? json.path("hex").textValue() : null;
        if (hex != null && hex.length() % 2 == 0 && hex.chars().allMatch(HexFormat::isHexDigit)) {
            return HexFormat.of().parseHex(hex);
        }
        throw new IllegalArgumentException("The field " + field
                + " must hold a string, null, or pairs of hexadecimal digits as {\"hex\": \"00ff\"}.");
    }

    /** Text is UTF-8 with no control characters but tabs and line ends. */
    private static Optional<String> textOf(ByteBuffer bytes) {
        try {
            return Optional.of(UTF_8.newDecoder().decode(bytes.duplicate()).toString())
                    .filter(text -> text.chars().noneMatch(c -> Character.isISOControl(c) && "\t\r\n".indexOf(c) < 0));
        } catch (CharacterCodingException e) {
            return Optional.empty();
        }
    }
}
