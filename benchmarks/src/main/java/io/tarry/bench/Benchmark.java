package io.tarry.bench;

import io.tarry.bench.report.Figure;
import java.util.List;

/** One benchmark. It throws if the data that it wrote cannot be read back. */
public interface Benchmark {
    List<Figure> run(Bench bench) throws Exception;
}
