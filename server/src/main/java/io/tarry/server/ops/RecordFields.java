package io.tarry.server.ops;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.TextNode;
import io.tarry.scheduler.header.TimeSyntax;
import java.math.BigDecimal;
import java.util.HexFormat;
import java.util.List;
import java.util.OptionalLong;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Parses the fields of a record that is given as JSON, in the forms that databases and data frames export. Each failure
 * is an {@link IllegalArgumentException} that names the field, quotes its value, and says what is expected.
 */
public final class RecordFields {
    private static final int MAX_QUOTED_CHARS = 64;

    /**
     * Limits a number's exponent, because a short number such as {@code 1e9999999} would expand to millions of digits.
     */
    private static final int MAX_SCALE = 40;

    /**
     * From this size on, a floating-point number may have lost its last digits, so two different ids could have become
     * equal.
     */
    private static final BigDecimal END_OF_EXACT_FLOATS = BigDecimal.valueOf(1L << 53);

    private static final Pattern WHOLE_NUMBER = Pattern.compile("\\s*([+-]?[0-9]{1,30})(?:\\.0*)?\\s*");

    /** MongoDB's extended JSON wraps a date, a number or an id in an object with one of these fields. */
    private static final List<String> MONGO_WRAPPERS =
            List.of("$date", "$numberLong", "$numberInt", "$numberDouble", "$oid");

    private RecordFields() {}

    /** Reads a whole number, which may be written as {@code 3}, {@code 3.0} or {@code "3"}. */
    public static OptionalLong wholeNumber(JsonNode json, String field, long min, long max) {
        if (isAbsent(json)) {
            return OptionalLong.empty();
        }
        BigDecimal number = wholeNumberIn(unwrapped(json));
        if (number == null
                || number.compareTo(BigDecimal.valueOf(min)) < 0
                || number.compareTo(BigDecimal.valueOf(max)) > 0) {
            throw wrong(field, json, "a whole number from " + min + " to " + max);
        }
        return OptionalLong.of(number.longValueExact());
    }

    /** Reads the record's timestamp: epoch milliseconds, or a date with a zone. */
    static OptionalLong timestamp(JsonNode json) {
        JsonNode plain = unwrapped(json);
        if (!plain.isTextual() || !plain.asText().contains(":")) {
            return wholeNumber(json, "timestamp", -1, Long.MAX_VALUE);
        }
        long epochMs;
        try {
            epochMs = TimeSyntax.instantMs(plain.asText());
        } catch (IllegalArgumentException e) {
            throw wrong("timestamp", json, "epoch milliseconds, or a time with a zone. This value " + e.getMessage());
        }
        if (epochMs < 0) {
            throw wrong("timestamp", json, "a time after 1970");
        }
        return OptionalLong.of(epochMs);
    }

    /**
     * Returns the value of the header for a field such as {@code due}, {@code delay} or {@code cron}. Decimals stay as they were
     * written, because the header's rules depend on them: a delay of {@code 1800.0} may well be in seconds, and is
     * refused.
     */
    static byte[] time(JsonNode json, String field) {
        JsonNode plain = unwrapped(json);
        BigDecimal level = field.equals("level") ? wholeNumberIn(plain) : null;
        if (level != null) {
            return level.toPlainString().getBytes(UTF_8);
        }
        if (plain.isTextual()) {
            return plain.asText().getBytes(UTF_8);
        }
        if (hasFewDigits(plain)) {
            return plain.decimalValue().toPlainString().getBytes(UTF_8);
        }
        throw wrong(field, json, "a string or a number");
    }

    /**
     * Reads a key or an id. A whole number is taken as its digits, even if a data frame has written it as {@code 17.0}.
     */
    static byte @Nullable [] identifier(JsonNode json, String field) {
        JsonNode plain = unwrapped(json);
        BigDecimal number = plain.isFloatingPointNumber() ? wholeNumberIn(plain) : null;
        if (number == null) {
            return bytes(plain, field);
        }
        if (number.abs().compareTo(END_OF_EXACT_FLOATS) >= 0) {
            throw wrong(field, json, "a string, since a floating-point number of this size has lost its last digits");
        }
        return bytes(TextNode.valueOf(number.toPlainString()), field);
    }

    /** Reads a string as its text, {@code {"hex": "00ff"}} as those bytes, and any other JSON as its compact text. */
    static byte @Nullable [] bytes(JsonNode json, String field) {
        if (isAbsent(json)) {
            return null;
        }
        if (isHex(json)) {
            String hex = json.get("hex").textValue();
            if (hex == null || hex.length() % 2 != 0 || !hex.chars().allMatch(HexFormat::isHexDigit)) {
                throw wrong(field, json, "pairs of hexadecimal digits, as in {\"hex\": \"00ff\"}");
            }
            return HexFormat.of().parseHex(hex);
        }
        String text = json.isTextual() ? json.asText() : json.toString();
        if (!UTF_8.newEncoder().canEncode(text)) {
            throw wrong(field, json, "whole characters, not half of a surrogate pair, or bytes as {\"hex\": \"00ff\"}");
        }
        return text.getBytes(UTF_8);
    }

    static boolean isHex(JsonNode json) {
        return json.size() == 1 && json.has("hex");
    }

    static boolean isAbsent(JsonNode json) {
        return json.isNull() || json.isMissingNode();
    }

    static IllegalArgumentException wrong(String field, JsonNode json, String wanted) {
        return new IllegalArgumentException("The field %s holds %s. Give %s.".formatted(field, quoted(json), wanted));
    }

    static String quoted(JsonNode json) {
        String text = json.isMissingNode() ? "nothing" : json.toString();
        return text.length() > MAX_QUOTED_CHARS ? text.substring(0, MAX_QUOTED_CHARS) + "..." : text;
    }

    private static @Nullable BigDecimal wholeNumberIn(JsonNode json) {
        if (json.isTextual()) {
            var digits = WHOLE_NUMBER.matcher(json.asText());
            return digits.matches() ? new BigDecimal(digits.group(1)) : null;
        }
        if (!hasFewDigits(json)) {
            return null;
        }
        BigDecimal number = json.decimalValue().stripTrailingZeros();
        return number.scale() <= 0 ? number : null;
    }

    private static boolean hasFewDigits(JsonNode json) {
        return json.isNumber() && Math.abs((long) json.decimalValue().scale()) <= MAX_SCALE;
    }

    private static JsonNode unwrapped(JsonNode json) {
        boolean wrapped = json.size() == 1 && MONGO_WRAPPERS.stream().anyMatch(json::hasNonNull);
        return wrapped ? unwrapped(json.iterator().next()) : json;
    }
}
