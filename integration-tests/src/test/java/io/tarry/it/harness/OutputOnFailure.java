package io.tarry.it.harness;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.opentest4j.TestAbortedException;

/** Adds to a test's failure the last output of each process that ran during it. JUnit loads it for all tests. */
public final class OutputOnFailure implements AfterEachCallback {
    private static final List<ChildProcess> WATCHED = new CopyOnWriteArrayList<>();

    static void watch(ChildProcess process) {
        WATCHED.add(process);
    }

    @Override
    public void afterEach(ExtensionContext context) {
        context.getExecutionException()
                .filter(failure -> !(failure instanceof TestAbortedException))
                .ifPresent(failure -> WATCHED.forEach(process -> failure.addSuppressed(new Output(process))));
        WATCHED.removeIf(process -> !process.isAlive());
    }

    private static final class Output extends Exception {
        Output(ChildProcess process) {
            super(process.report(), null, false, false);
        }
    }
}
