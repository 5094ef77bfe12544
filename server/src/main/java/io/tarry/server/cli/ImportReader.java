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

/** Reads the file of an import, in chunks that fit a request. Each subclass reads one layout of records in a file. */
abstract class ImportReader implements Closeable {
    /** With a chunk that is almost full, this still fits a request. */
    static final int MAX_RECORD_BYTES = 15 << 20;

    static final String TOO_LONG =
            "It is longer than " + (MAX_RECORD_BYTES >> 20) + " MiB. Send that record with a Kafka client.";

    private static final int CHUNK_BYTES = 512 * 1024;
    private static final int START_BYTES = 4096;

    /** The start of an array, or of an object that continues on the next line. */
    private static final Pattern NOT_JSON_LINES = Pattern.compile("\\uFEFF?\\s*(?:\\[|\\{[ \\t]*\\R)");

    /**
     * A record of the file, or what is wrong with it.
     *
     * @param number counts the reader's {@link #unit} from 1
     * @param place where it is, in words that can begin a message
     * @param bytes how much of the file it takes
     */
    record Row(
            long number,
            String place,
            long bytes,
            @Nullable JsonNode record,
            @Nullable String problem) {
        /** Some databases write the names of columns in capitals, and MongoDB adds an {@code _id} to every document. */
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

    /** The reader skips the rows before {@code firstNumber}. */
    static ImportReader open(Path file, long firstNumber) throws IOException {
        String start;
        try (InputStream in = Files.newInputStream(file)) {
            start = new String(in.readNBytes(START_BYTES), UTF_8);
        }
        return NOT_JSON_LINES.matcher(start).lookingAt()
                ? new JsonArrayReader(file, firstNumber)
                : new JsonLinesReader(file, firstNumber);
    }

    /** What the numbers of the rows count: "line" or "record". */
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
