package io.tarry.server.show;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.tarry.broker.find.FoundRecord;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.util.HexFormat;
import java.util.Optional;
import org.apache.kafka.common.utils.Utils;
import org.jspecify.annotations.Nullable;

/** Records as JSON. A key, value or header value is a string if it is text, and otherwise {@code {"hex": "00ff"}}. */
public final class Json {
    private static final JsonNodeFactory NODES = JsonNodeFactory.instance;
    private static final ObjectMapper MAPPER = new ObjectMapper();

    private Json() {}

    public static ObjectNode object() {
        return NODES.objectNode();
    }

    public static JsonNode parse(String text) throws JsonProcessingException {
        return MAPPER.readTree(text);
    }

    public static ObjectNode of(FoundRecord record) {
        ObjectNode json = object().put("partition", record.partition())
                .put("offset", record.offset())
                .put("timestamp", record.timestamp());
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
        return textOf(bytes)
                .<JsonNode>map(NODES::textNode)
                .orElseGet(() -> object().put("hex", HexFormat.of().formatHex(Utils.toArray(bytes))));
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
