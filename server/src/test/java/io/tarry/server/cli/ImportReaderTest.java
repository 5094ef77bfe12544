package io.tarry.server.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.server.cli.ImportReader.Row;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ImportReaderTest {
    @TempDir
    Path folder;

    @ParameterizedTest
    @ValueSource(
            strings = {
                "{\"id\":1}\n{\"id\":[2.50]}\n",
                "\uFEFF\r\n{\"ID\": 1}\r\n\r\n{\"id\": [2.50], \"_id\": 7}",
                "[{\"id\":1},{\"id\":[2.50]}]",
                "\uFEFF \r\n[\r\n  {\r\n \"id\": 1\r\n },\r\n  {\"id\": [2.50]}\r\n]\r\n",
                "[{\"id\":1}]\n[]\n[{\"id\":[2.50]}]\n",
                "{\n  \"id\": 1\n}\n{\n  \"id\": [\n2.50\n]\n}\n"
            })
    void everyLayoutGivesTheSameRecords(String content) throws IOException {
        assertThat(read(content, 1))
                .map(row -> String.valueOf(row.record()))
                .containsExactly("{\"id\":1}", "{\"id\":[2.50]}");
    }

    @Test
    void arrayThatIsCutOffEndsInAProblemEvenBeforeTheRecordToStartAt() throws IOException {
        assertThat(read("[\n{\"id\":1},\n{\"id\":2}", 9)).singleElement().satisfies(row -> {
            assertThat(row.place()).isEqualTo("Record 3, on line 3");
            assertThat(row.problem()).contains("Unexpected end-of-input");
        });
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            {"due":1e99999999999}   | too large an exponent
            [{"due":1e99999999999}] | too large an exponent
            {"due":NaN}             | 'NaN'
            [{"due":1},]            | Unexpected character ']'
            {"due":1,}              | Unexpected character '}'
            """)
    void faultInTheJsonIsNamed(String content, String reason) throws IOException {
        assertThat(read(content, 1)).last().extracting(Row::problem).asString().contains(reason);
    }

    @Test
    void sizeLimitAppliesToEachRecordAndNotToTheWholeArray() throws IOException {
        String large = "{\"value\":\"" + "x".repeat(8 << 20) + "\"}";

        assertThat(read("[%1$s,%1$s,[%1$s,%1$s]]".formatted(large), 1))
                .map(Row::problem)
                .containsExactly(null, null, ImportReader.TOO_LONG);
    }

    private List<Row> read(String content, long firstNumber) throws IOException {
        var rows = new ArrayList<Row>();
        try (var reader = ImportReader.open(Files.writeString(folder.resolve("rows"), content), firstNumber)) {
            for (List<Row> chunk = reader.nextChunk(); !chunk.isEmpty(); chunk = reader.nextChunk()) {
                rows.addAll(chunk);
            }
        }
        return rows;
    }
}
