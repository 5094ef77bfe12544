package io.tarry.server.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import io.tarry.server.ops.Sender;
import io.tarry.server.show.Json;
import java.io.ByteArrayOutputStream;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Reads a file of JSON lines in chunks that fit a request. Takes a byte-order mark, CRLF and empty lines. */
final class JsonLines implements Closeable {
    /** With a chunk that is almost full, this still fits a request. */
    private static final int MAX_LINE_BYTES = 15 << 20;

    private static final int CHUNK_BYTES = 512 * 1024;

    /** A line by its number, from 1, with either its record or what is wrong with it. */
    record Line(
            long number,
            @Nullable JsonNode record,
            @Nullable String problem) {}

    private final InputStream in;
    private final long firstLine;
    private final byte[] buffer = new byte[64 * 1024];
    private final ByteArrayOutputStream line = new ByteArrayOutputStream();
    private int at;
    private int end;
    private long number;

    JsonLines(Path file, long firstLine) throws IOException {
        this.in = Files.newInputStream(file);
        this.firstLine = firstLine;
    }

    /** Empty at the end. */
    List<Line> nextChunk() throws IOException {
        var chunk = new ArrayList<Line>();
        for (long bytes = 0; bytes < CHUNK_BYTES && chunk.size() < Sender.MAX_RECORDS && readLine(); ) {
            if (++number >= firstLine) {
                parse().ifPresent(chunk::add);
                bytes += chunk.isEmpty() ? 0 : line.size();
            }
        }
        return chunk;
    }

    /** Keeps only enough of a long line to show that it is too long. */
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
            line.write(buffer, from, Math.min(at - from, MAX_LINE_BYTES + 1 - line.size()));
            if (at < end) {
                at++;
                return true;
            }
        }
    }

    private Optional<Line> parse() {
        if (line.size() > MAX_LINE_BYTES) {
            return bad("It is longer than " + (MAX_LINE_BYTES >> 20) + " MiB. Send that record with a Kafka client.");
        }
        try {
            String text = UTF_8.newDecoder()
                    .decode(ByteBuffer.wrap(line.toByteArray()))
                    .toString();
            JsonNode record = Json.parse(text.startsWith("\uFEFF") ? text.substring(1) : text);
            return record.isMissingNode() ? Optional.empty() : Optional.of(new Line(number, record, null));
        } catch (CharacterCodingException e) {
            return bad("It is not UTF-8. Save the file as UTF-8.");
        } catch (JsonProcessingException e) {
            return bad("It is not one JSON object: " + Json.reason(e) + ". Write each record on a line of its own.");
        }
    }

    private Optional<Line> bad(String problem) {
        return Optional.of(new Line(number, null, problem));
    }

    @Override
    public void close() throws IOException {
        in.close();
    }
}
