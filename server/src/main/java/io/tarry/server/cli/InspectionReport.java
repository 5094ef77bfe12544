package io.tarry.server.cli;

import io.tarry.broker.tools.LogInspection;
import java.io.PrintWriter;
import java.util.concurrent.TimeUnit;

/** Prints the problems that an inspection finds, and its progress about once a second. */
final class InspectionReport implements LogInspection.Listener {
    private static final int MAX_PRINTED_PROBLEMS = 1000;
    private static final long PROGRESS_INTERVAL_NS = TimeUnit.SECONDS.toNanos(1);

    private final PrintWriter problemsOut;
    private final PrintWriter progressOut;
    private long problems;
    private long nextProgressNs = System.nanoTime();

    InspectionReport(PrintWriter problemsOut, PrintWriter progressOut) {
        this.problemsOut = problemsOut;
        this.progressOut = progressOut;
    }

    boolean isClean() {
        return problems == 0;
    }

    @Override
    public void problem(String description) {
        if (++problems <= MAX_PRINTED_PROBLEMS) {
            problemsOut.println(problems < MAX_PRINTED_PROBLEMS ? description + "." : "And more.");
        }
    }

    @Override
    public void progress(double share) {
        if (share == 1 || System.nanoTime() - nextProgressNs >= 0) {
            nextProgressNs = System.nanoTime() + PROGRESS_INTERVAL_NS;
            progressOut.printf("Read %d%% of the log.%n", (int) (share * 100));
        }
    }
}
