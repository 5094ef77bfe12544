package io.tarry.it.history;

import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.it.harness.Build;
import io.tarry.it.harness.Http;
import io.tarry.it.harness.Ports;
import io.tarry.it.harness.Tarry;
import io.tarry.it.harness.Tarry.Stop;
import io.tarry.it.history.Checker.Anomaly;
import io.tarry.it.history.History.Attempt;
import io.tarry.it.history.History.Outcome;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** {@code -Dhistory.kills=N} makes the run longer, and {@code -Dtarry.seed=N} varies the transactions. */
class HistoryIT {
    private static final int KILLS = Integer.getInteger("history.kills", 4);
    private static final long SEED = Long.getLong("tarry.seed", 1);
    private static final int COMMITS_BETWEEN_KILLS = 40;

    private final Http http = new Http(Ports.reserve());

    /** Segments are small, so that checkpoints and cleaning happen during the run. */
    @AutoClose
    private final Tarry tarry = new Tarry()
            .withOptions("--http-port", "" + http.port())
            .withSetting("log.segment.bytes=" + (1 << 20))
            .withSetting("log.checkpoint.interval.bytes=100000")
            .withSetting("log.retention.check.interval.ms=200")
            .withSettings(Workers.BROKER_SETTINGS)
            .start();

    @AutoClose
    private final Workload workload = new Workload(tarry, SEED);

    @Test
    void transactionsKeepTheirPromisesWhileTheBrokerIsKilled() {
        try (var schedules = new ScheduleWorkload(tarry, () -> http, SEED)) {
            for (int kill = 0; kill < KILLS; kill++) {
                workload.awaitCommits(COMMITS_BETWEEN_KILLS);
                tarry.restartAfter(Stop.SIGKILL);
            }
            workload.awaitCommits(COMMITS_BETWEEN_KILLS);
            assertThat(ScheduleChecker.check(schedules.finish())).isEmpty();
        }
        History history = workload.finish();

        Map<Outcome, Long> outcomes =
                history.attempts().stream().collect(Collectors.groupingBy(Attempt::outcome, Collectors.counting()));
        System.out.printf(
                "%d kills, transactions %s, %d records%n",
                KILLS, outcomes, history.finalReads().size());
        assertThat(Checker.check(history)).isEmpty();
        assertThat(workload.earlyReads()).isEmpty();
        assertThat(history.jobs().deadLetters()).isNotEmpty();
        assertThat(outcomes).containsKeys(Outcome.COMMITTED, Outcome.ABORTED);
    }

    @Test
    void brokerThatForgetsWhatItAcknowledgedIsCaught() throws IOException {
        Path past = Build.newFolder("past");
        workload.awaitCommits(COMMITS_BETWEEN_KILLS);
        tarry.process().close();
        copy(tarry.dataFolder(), past);
        tarry.start();
        workload.awaitCommits(COMMITS_BETWEEN_KILLS);

        tarry.process().close();
        Build.delete(tarry.dataFolder());
        Files.move(past, tarry.dataFolder());
        tarry.start();

        assertThat(Checker.check(workload.finish())).containsKeys(Anomaly.LOST_WRITE, Anomaly.UNSTABLE_READ);
    }

    private static void copy(Path from, Path to) throws IOException {
        try (Stream<Path> tree = Files.walk(from)) {
            for (Path path : tree.skip(1).toList()) {
                Files.copy(path, to.resolve(from.relativize(path)));
            }
        }
    }
}
