package io.tarry.it;

import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.it.harness.Build;
import io.tarry.it.harness.ChildProcess;
import io.tarry.it.harness.Tarry;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;

class ExamplesIT {
    private static List<String> run(String example) {
        return ChildProcess.start(List.of(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-XX:TieredStopAtLevel=1",
                        "-cp",
                        Build.LAUNCHER
                                .resolveSibling("examples/target/examples.jar")
                                .toString(),
                        "io.tarry.examples." + example,
                        Tarry.shared().address()))
                .awaitSuccess();
    }

    @Test
    void onlyTheUnpaidOrderIsClosed() {
        assertThat(run("OrderTimeout"))
                .contains("order-17 is paid")
                .doesNotContain("order-17 is closed")
                .endsWith("order-18 is closed");
    }

    @Test
    void reminderRepeatsAndASnoozedOneComesSooner() {
        List<String> lines = run("Reminders");

        assertThat(lines)
                .containsSubsequence(
                        "user-1: stretch", "user-1: stretch", "user-1 has closed the account", "user-2: call back");
    }

    @Test
    void failedJobsComeBackAfterGrowingPausesAndHoldUpNoOther() {
        assertThat(run("RetryWithBackoff"))
                .containsExactly(
                        "flaky has failed, and comes back in 200 ms",
                        "hopeless has failed, and comes back in 200 ms",
                        "sound is done at attempt 1",
                        "flaky has failed, and comes back in 400 ms",
                        "hopeless has failed, and comes back in 400 ms",
                        "flaky is done at attempt 3",
                        "hopeless has failed, and comes back in 800 ms",
                        "hopeless is given up at attempt 4");
    }

    @Test
    void jobQueueRetriesByItselfAndHandsOverWhatItGivesUp() {
        assertThat(run("JobQueue"))
                .containsExactlyInAnyOrder(
                        "flaky has failed at attempt 1",
                        "hopeless has failed at attempt 1",
                        "flaky is done at attempt 2",
                        "hopeless has failed at attempt 2",
                        "hopeless has failed at attempt 3",
                        "delayed is done at attempt 1",
                        "hopeless is a dead letter: Offset delivery count exceeded the threshold.");
    }
}
