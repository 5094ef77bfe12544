package io.tarry.server.cli;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.databind.JsonNode;
import io.tarry.server.show.Json;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * Reads the records of a JSON array, or a sequence of multi-line objects such as jq prints. Only one record is in
 * memory at a time. A whole array is often on one line, so rows are numbered by record rather than by line.
 */
final class JsonArrayReader extends ImportReader {
    private final JsonParser parser;
    private long number;
    private long readBytes;
    private long readBytesBeforeRecord;
    private boolean broken;

    JsonArrayReader(Path file, long firstNumber) throws IOException {
        super(firstNumber);
        parser = Json.parser(new RecordSizeGuard(Files.newInputStream(file)));
    }

    @Override
    String unit() {
        return "record";
    }

    /**
     * Returns the next row. Parsing cannot continue after a JSON syntax error, so the error is returned as the last
     * row, even if it is among the rows to skip.
     */
    @Override
    @Nullable
    Row nextRow() throws IOException {
        try {
            while (!broken && advanceToRecord()) {
                String place = placeOnLine(parser.currentTokenLocation().getLineNr());
                JsonNode record = Json.nextValue(parser);
                if (!isSkipped(number)) {
                    return Row.of(number, place, readBytes - readBytesBeforeRecord, record);
                }
            }
            return null;
        } catch (JsonProcessingException e) {
            return lastRow("It is not JSON in UTF-8: " + Json.reason(e) + ". The rest of the file cannot be checked.");
        } catch (RecordTooLongException e) {
            return lastRow(TOO_LONG);
        }
    }

    /**
     * Moves to the start of the next record, skipping the brackets of the outermost array. Returns false at the end of
     * the file.
     */
    private boolean advanceToRecord() throws IOException {
        number++;
        readBytesBeforeRecord = readBytes;
        JsonToken token = parser.nextToken();
        while (token == JsonToken.END_ARRAY
                || (token == JsonToken.START_ARRAY && parser.getParsingContext().getNestingDepth() == 1)) {
            token = parser.nextToken();
        }
        return token != null;
    }

    private Row lastRow(String problem) {
        broken = true;
        return Row.bad(number, placeOnLine(parser.currentLocation().getLineNr()), problem);
    }

    private String placeOnLine(int line) {
        return "Record " + number + ", on line " + line;
    }

    @Override
    public void close() throws IOException {
        parser.close();
    }

    private static final class RecordTooLongException extends IOException {}

    /**
     * Stops the parser before one record fills the heap. The parser reads a few kilobytes ahead, so the limit is
     * approximate.
     */
    private final class RecordSizeGuard extends FilterInputStream {
        RecordSizeGuard(InputStream in) {
            super(in);
        }

        @Override
        public int read(byte[] buffer, int offset, int length) throws IOException {
            if (readBytes - readBytesBeforeRecord > MAX_RECORD_BYTES) {
                throw new RecordTooLongException();
            }
            int count = in.read(buffer, offset, length);
            readBytes += Math.max(count, 0);
            return count;
        }
    }
}
