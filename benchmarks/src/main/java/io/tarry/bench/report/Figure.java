package io.tarry.bench.report;

import io.tarry.bench.server.Contender;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.OptionalDouble;

/** One row of results: a quantity that is measured several times for each contender. */
public final class Figure {
    public static final String TABLE_HEAD = """
            | Load | Unit | Peer | Tarry | Tarry's lead | Floor |
            |---|---|--:|--:|--:|--:|""";

    private final String name;
    private final String unit;
    private final boolean moreIsBetter;
    private final Map<Contender, List<Double>> runs = new EnumMap<>(Contender.class);

    private Figure(String name, String unit, boolean moreIsBetter) {
        this.name = name;
        this.unit = unit;
        this.moreIsBetter = moreIsBetter;
    }

    /** Creates a figure for which higher is better. */
    public static Figure rate(String name, String unit) {
        return new Figure(name, unit, true);
    }

    /** Creates a figure for which lower is better. */
    public static Figure cost(String name, String unit) {
        return new Figure(name, unit, false);
    }

    public Figure add(Contender contender, double value) {
        runs.computeIfAbsent(contender, any -> new ArrayList<>()).add(value);
        return this;
    }

    /** Copies one contender's results from another figure, for a load that it cannot run or has already run. */
    public void copyFrom(Figure other, Contender contender) {
        other.runs.getOrDefault(contender, List.of()).forEach(value -> add(contender, value));
    }

    String name() {
        return name;
    }

    /** How many times better Tarry's median is than its peer's, or empty unless both have a median above zero. */
    OptionalDouble lead() {
        double ratio = median(Contender.TARRY) / median(peer());
        return ratio > 0 && Double.isFinite(ratio)
                ? OptionalDouble.of(moreIsBetter ? ratio : 1 / ratio)
                : OptionalDouble.empty();
    }

    private Contender peer() {
        return runs.containsKey(Contender.ROCKETMQ) ? Contender.ROCKETMQ : Contender.KAFKA;
    }

    private double median(Contender contender) {
        List<Double> sorted = sorted(contender);
        return sorted.isEmpty()
                ? Double.NaN
                : (sorted.get((sorted.size() - 1) / 2) + sorted.get(sorted.size() / 2)) / 2;
    }

    private List<Double> sorted(Contender contender) {
        return runs.getOrDefault(contender, List.of()).stream().sorted().toList();
    }

    public String tableRow() {
        String lead = lead().stream().mapToObj(Figure::times).findAny().orElse("");
        return "| "
                + String.join(" | ", name, unit, cell(peer()), cell(Contender.TARRY), lead, cell(Contender.FLOOR))
                + " |";
    }

    /** Formats the median, with the lowest and the highest result in brackets. */
    private String cell(Contender contender) {
        List<Double> sorted = sorted(contender);
        if (sorted.size() <= 1) {
            return sorted.isEmpty() ? "" : number(sorted.get(0));
        }
        return "%s (%s–%s)"
                .formatted(number(median(contender)), number(sorted.get(0)), number(sorted.get(sorted.size() - 1)));
    }

    static String times(double ratio) {
        return String.format(Locale.ROOT, ratio < 1 ? "%.2f×" : "%.1f×", ratio);
    }

    private static String number(double value) {
        BigDecimal rounded = BigDecimal.valueOf(value).round(new MathContext(3)).stripTrailingZeros();
        return String.format(Locale.ROOT, "%,." + Math.max(rounded.scale(), 0) + "f", rounded);
    }
}
