package io.tarry.bench.report;

import java.util.List;

/**
 * Draws an SVG chart with a bar for each figure, showing Tarry's ratio to Kafka on a logarithmic scale. A bar to the
 * left of the line means that Tarry is worse.
 */
public final class Chart {
    private static final int WIDTH = 860;
    private static final int ROW = 24;
    private static final int TOP = 44;
    private static final int LABELS_END = 430;
    private static final int PARITY_X = 520;
    private static final int PIXELS_PER_DOUBLING = 48;

    private Chart() {}

    public static String of(List<Figure> figures) {
        List<Figure> compared =
                figures.stream().filter(figure -> figure.lead().isPresent()).toList();
        int height = TOP + ROW * compared.size() + ROW / 2;
        var svg = new StringBuilder("""
                <svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="sans-serif" font-size="13" fill="#1f2328">
                <rect width="100%%" height="100%%" fill="#fff"/>
                <text x="%d" y="24" text-anchor="middle" font-weight="bold">Tarry's lead over Apache Kafka (logarithmic)</text>
                """.formatted(WIDTH, height, PARITY_X));
        for (int row = 0; row < compared.size(); row++) {
            svg.append(bar(compared.get(row), TOP + row * ROW));
        }
        return svg.append(
                        "<path d=\"M%d %dV%d\" stroke=\"#1f2328\"/>\n</svg>\n".formatted(PARITY_X, TOP - 6, height - 6))
                .toString();
    }

    private static String bar(Figure figure, int y) {
        double lead = figure.lead().orElseThrow();
        int length = (int) Math.round(Math.log(lead) / Math.log(2) * PIXELS_PER_DOUBLING);
        int end = Math.min(Math.max(PARITY_X + length, LABELS_END + 8), WIDTH - 56);
        return """
                <text x="%d" y="%d" text-anchor="end">%s</text>
                <rect x="%d" y="%d" width="%d" height="16" fill="%s"/>
                <text x="%d" y="%d">%s</text>
                """.formatted(
                        LABELS_END,
                        y + 13,
                        figure.name().replace("&", "&amp;").replace("<", "&lt;"),
                        Math.min(end, PARITY_X),
                        y,
                        Math.abs(end - PARITY_X),
                        lead >= 1 ? "#2a7f62" : "#c2410c",
                        Math.max(end, PARITY_X) + 6,
                        y + 13,
                        Figure.times(lead));
    }
}
