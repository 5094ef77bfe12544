package io.tarry.server.http.route;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.exc.StreamConstraintsException;
import com.fasterxml.jackson.databind.JsonNode;
import io.tarry.broker.access.Permissions;
import io.tarry.scheduler.header.TimeSyntax;
import io.tarry.server.show.Json;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/**
 * A request that has been matched to its route. Each getter throws an {@link HttpError} for a value that does not
 * parse.
 */
public record ApiCall(
        List<String> pathParts, Map<String, List<String>> query, ByteBuffer body, Permissions permissions) {
    public Optional<String> text(String name) {
        List<String> values = query.getOrDefault(name, List.of());
        if (values.size() > 1) {
            throw HttpError.badRequest("The parameter " + name + " is given more than once. Give it once.");
        }
        return values.stream().findFirst();
    }

    /**
     * Parses a query parameter. {@code parser} must throw {@link IllegalArgumentException} for a bad value, and
     * {@code form} describes a good value for the error message.
     */
    public <T> Optional<T> parse(String name, String form, Function<String, T> parser) {
        try {
            return text(name).map(parser);
        } catch (IllegalArgumentException e) {
            throw HttpError.badRequest("The parameter " + name + " must be " + form + ".");
        }
    }

    public int count(String name, int otherwise, int max) {
        return parse(name, "a number from 1 to " + max, text -> inRange(Integer.parseInt(text), max))
                .orElse(otherwise);
    }

    private static int inRange(int number, int max) {
        if (number < 1 || number > max) {
            throw new IllegalArgumentException();
        }
        return number;
    }

    public boolean flag(String name) {
        Map<String, Boolean> words = Map.of("true", true, "false", false);
        return parse(
                        name,
                        "true or false",
                        text -> Optional.ofNullable(words.get(text)).orElseThrow(IllegalArgumentException::new))
                .orElse(false);
    }

    public Optional<Long> durationMs(String name) {
        return parse(name, "milliseconds, or a duration such as 30s or 7d", TimeSyntax::delayMs);
    }

    public JsonNode json() {
        try {
            return Json.parseRequest(UTF_8.newDecoder().decode(body.duplicate()).toString());
        } catch (CharacterCodingException e) {
            throw HttpError.badRequest("The body must be JSON in UTF-8.");
        } catch (StreamConstraintsException e) {
            throw HttpError.badRequest("The body is nested too deeply, has too long a number, or has over "
                    + Json.MAX_REQUEST_TOKENS + " names and values. Send less at once.");
        } catch (JsonProcessingException e) {
            throw HttpError.badRequest("The body is not JSON: " + Json.reason(e) + ".");
        }
    }

    public Optional<Long> timeMs(String name) {
        return parse(
                name, "epoch milliseconds, or a time with a zone such as 2027-01-05T09:00:00Z", TimeSyntax::instantMs);
    }

    /** Returns bytes that are given either as text, such as {@code key}, or in hexadecimal, such as {@code keyHex}. */
    public Optional<ByteBuffer> bytes(String name) {
        Optional<byte[]> binary = parse(name + "Hex", "pairs of hexadecimal digits", HexFormat.of()::parseHex);
        if (binary.isPresent() && text(name).isPresent()) {
            throw HttpError.badRequest("Give either " + name + " or " + name + "Hex.");
        }
        return binary.map(ByteBuffer::wrap).or(() -> text(name).map(UTF_8::encode));
    }
}
