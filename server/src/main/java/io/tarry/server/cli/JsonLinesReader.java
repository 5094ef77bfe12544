package io.tarry.server.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import io.tarry.server.show.Json;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * Reads a file with one record on each line. It accepts a byte-order mark, CRLF and empty lines, and continues after a
 * bad line.
 */
final class JsonLinesReader extends ImportReader {
    private final InputStream in;
    private final byte[] buffer = new byte[64 * 1024];
    private final ByteArrayOutputStream line = new ByteArrayOutputStream();
    private int at;
    private int end;
    private long number;

    JsonLinesReader(Path file, long firstLine) throws IOException {
        super(firstLine);
        this.in = Files.newInputStream(file);
    }

    @Override
    String unit() {
        return "line";
    }

    @Override
    @Nullable
    Row nextRow() throws IOException {
        Row row = null;
        while (row == null && readLine()) {
            row = isSkipped(++number) ? null : parse("Line " + number);
        }
        return row;
    }

    /**
     * Reads the next line, and returns false at the end of the file. A line that is too long is cut off one byte past
     * the limit.
     */
    private boolean readLine() throws IOException {
        line.reset();
        while (true) {
            if (at == end) {
                at = 0;
                end = Math.max(in.read(buffer), 0);
                if (end == 0) {
                    return line.size() > 0;
                }
            }
            int from = at;
            while (at < end && buffer[at] != '\n') {
                at++;
            }
            line.write(buffer, from, Math.min(at - from, MAX_RECORD_BYTES + 1 - line.size()));
            if (at < end) {
                at++;
                return true;
            }
        }
    }

    /** Returns null for an empty line. */
    private @Nullable Row parse(String place) {
        if (line.size() > MAX_RECORD_BYTES) {
            return Row.bad(number, place, TOO_LONG);
        }
        try {
            String text = UTF_8.newDecoder()
                    .decode(ByteBuffer.wrap(line.toByteArray()))
                    .toString();
            JsonNode record = Json.parse(text.startsWith("\uFEFF") ? text.substring(1) : text);
            return record.isMissingNode() ? null : Row.of(number, place, line.size(), record);
        } catch (CharacterCodingException e) {
            return Row.bad(number, place, "It is not UTF-8. Save the file as UTF-8.");
        } catch (JsonProcessingException e) {
            return Row.bad(
                    number,
                    place,
                    "It is not one JSON object: " + Json.reason(e)
                            + ". Write each record on a line of its own, or all as one JSON array.");
        }
    }

    @Override
    public void close() throws IOException {
        in.close();
    }
}
