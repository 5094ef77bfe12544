package io.tarry.server.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.tarry.server.ops.RecordSender;
import io.tarry.server.show.Json;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads an import file in chunks that each fit in one request. Each subclass reads one file format. */
abstract class ImportReader implements Closeable {
    /** The largest record. Added to a chunk that is almost full, it still fits in a request. */
    static final int MAX_RECORD_BYTES = 15 << 20;

    static final String TOO_LONG =
            "It is longer than " + (MAX_RECORD_BYTES >> 20) + " MiB. Send that record with a Kafka client.";

    private static final int CHUNK_BYTES = 512 * 1024;
    private static final int START_BYTES = 4096;

    /** Matches the start of a file that is not JSON Lines: an array, or an object that continues on the next line. */
    private static final Pattern NOT_JSON_LINES = Pattern.compile("\\uFEFF?\\s*(?:\\[|\\{[ \\t]*\\R)");

    /**
     * One record of the file, or the problem that prevented reading it.
     *
     * @param number the row's number from 1, counted in the reader's {@link #unit}
     * @param place where the row is, in words that can begin a message
     * @param bytes the row's size in the file
     */
    record Row(
            long number,
            String place,
            long bytes,
            @Nullable JsonNode record,
            @Nullable String problem) {
        /**
         * Creates a row. It lower-cases the known field names, because some databases write column names in capitals,
         * and drops the {@code _id} that MongoDB adds to every document.
         */
        static Row of(long number, String place, long bytes, JsonNode record) {
            if (!record.isObject()) {
                return new Row(number, place, bytes, record, null);
            }
            ObjectNode fields = Json.object();
            for (Map.Entry<String, JsonNode> field : record.properties()) {
                String lowerCase = field.getKey().strip().toLowerCase(Locale.ROOT);
                String name = RecordSender.FIELDS.contains(lowerCase) ? lowerCase : field.getKey();
                if (fields.replace(name, field.getValue()) != null) {
                    return bad(number, place, "It has the field " + name + " twice. Remove one.");
                }
            }
            return new Row(number, place, bytes, fields.without("_id"), null);
        }

        static Row bad(long number, String place, String problem) {
            return new Row(number, place, 0, null, problem);
        }
    }

    private final long firstNumber;

    ImportReader(long firstNumber) {
        this.firstNumber = firstNumber;
    }

    /** Opens the right reader for the file's format. The reader skips the rows before {@code firstNumber}. */
    static ImportReader open(Path file, long firstNumber) throws IOException {
        String start;
        try (InputStream in = Files.newInputStream(file)) {
            start = new String(in.readNBytes(START_BYTES), UTF_8);
        }
        return NOT_JSON_LINES.matcher(start).lookingAt()
                ? new JsonArrayReader(file, firstNumber)
                : new JsonLinesReader(file, firstNumber);
    }

    /** What the row numbers count: "line" or "record". */
    abstract String unit();

    /** Returns null at the end. */
    abstract @Nullable Row nextRow() throws IOException;

    /** Whether the row with this number comes before the one that the user asked to start at. */
    final boolean isSkipped(long number) {
        return number < firstNumber;
    }

    /** Returns an empty list at the end. */
    final List<Row> nextChunk() throws IOException {
        var chunk = new ArrayList<Row>();
        for (long bytes = 0; bytes < CHUNK_BYTES && chunk.size() < RecordSender.MAX_RECORDS; ) {
            Row row = nextRow();
            if (row == null) {
                break;
            }
            chunk.add(row);
            bytes += row.bytes();
        }
        return chunk;
    }
}
