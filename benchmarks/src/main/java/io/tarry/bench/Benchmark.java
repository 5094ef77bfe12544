package io.tarry.bench;

import io.tarry.bench.report.Figure;
import java.util.List;

/** One load. It throws if what was written does not read back. */
public interface Benchmark {
    List<Figure> run(Bench bench) throws Exception;
}
