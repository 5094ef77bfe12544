package io.tarry.server.show;

import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Prints rows in aligned columns. The cells must already be escaped for a terminal. */
public final class Table {
    private static final String GAP = "  ";

    private final List<List<String>> rows = new ArrayList<>();

    public Table row(Object... cells) {
        rows.add(Stream.of(cells).map(Object::toString).toList());
        return this;
    }

    public void print(PrintWriter out) {
        var widths = new HashMap<Integer, Integer>();
        for (List<String> row : rows) {
            IntStream.range(0, row.size())
                    .forEach(column -> widths.merge(column, row.get(column).length(), Math::max));
        }
        for (List<String> row : rows) {
            var line = new StringBuilder();
            for (int column = 0; column < row.size(); column++) {
                String cell = row.get(column);
                line.append(cell)
                        .append(" ".repeat(widths.getOrDefault(column, 0) - cell.length()))
                        .append(GAP);
            }
            out.println(line.toString().stripTrailing());
        }
    }

    /** Prints the rows so far and forgets them, for a table that is too long to keep. Later rows may get other widths. */
    public void printAndClear(PrintWriter out) {
        print(out);
        rows.clear();
    }
}
