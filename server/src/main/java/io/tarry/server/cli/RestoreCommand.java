package io.tarry.server.cli;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.tarry.scheduler.header.TimeSyntax;
import io.tarry.server.backup.Restore;
import io.tarry.server.backup.RestoredLog;
import io.tarry.server.show.Json;
import io.tarry.server.show.Terminal;
import io.tarry.store.file.DamagedFileException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.OptionalLong;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;

/** {@code tarry restore}: checks a backup, and makes a data folder from it. */
@Command(
        name = "restore",
        description = "Checks a backup, and makes a data folder that starts as one node or founds a cluster.")
@SuppressWarnings("NullAway.Init") // Picocli sets the fields.
public final class RestoreCommand implements Callable<Integer> {
    @Option(
            names = "--from",
            required = true,
            paramLabel = "DIR",
            description = "The backup's folder. It is only read.")
    Path from;

    @Option(
            names = "--data-dir",
            paramLabel = "D",
            description = "The data folder to make, which must be new or empty (default: ./data).")
    Path dataDir = Path.of("data");

    @Option(
            names = "--drop-due-before",
            paramLabel = "TIME",
            description =
                    "Leaves out the records that were due before this time, such as 2027-01-05T09:00:00Z, because the old broker has delivered them.")
    @Nullable
    String dropDueBefore;

    @Option(names = "--dry-run", description = "Only checks the backup.")
    boolean dryRun;

    @Mixin
    OutputOptions output;

    @Override
    public Integer call() throws IOException {
        OptionalLong dropBeforeMs =
                dropDueBefore == null ? OptionalLong.empty() : OptionalLong.of(parsePastTime(dropDueBefore));
        try {
            var restore = new Restore(from);
            long timeMs = restore.manifest().time();
            ObjectNode json = Json.object()
                    .put("time", timeMs)
                    .put("bytes", restore.manifest().bytes());
            if (dryRun) {
                restore.check();
                output.print(json, "The backup is intact. It has the state at " + Terminal.time(timeMs) + ".");
            } else {
                report(json, restore.into(dataDir, dropBeforeMs, output::note));
            }
        } catch (DamagedFileException e) {
            throw new CommandFailure(
                    e.getMessage()
                            + ", so this backup cannot be restored. Use another. If the broker still runs, 'tarry backup' mends this one.",
                    e);
        }
        return ExitCode.OK;
    }

    private long parsePastTime(String text) {
        String problem;
        try {
            long timeMs = TimeSyntax.instantMs(text.strip());
            if (timeMs >= TimeSyntax.MIN_INSTANT_MS && timeMs <= System.currentTimeMillis()) {
                return timeMs;
            }
            problem = timeMs < TimeSyntax.MIN_INSTANT_MS
                    ? "is before 1973, so it is probably in seconds. Give epoch milliseconds"
                    : "is in the future, so it would drop records that were never delivered. Give the time at which the old broker failed";
        } catch (IllegalArgumentException e) {
            problem = "must be epoch milliseconds, or a time with a zone such as 2027-01-05T09:00:00Z";
        }
        throw new ParameterException(output.spec.commandLine(), "--drop-due-before " + problem);
    }

    private void report(ObjectNode json, RestoredLog.Summary summary) {
        json.put("pending", summary.pending())
                .put("overdue", summary.overdue())
                .put("dropped", summary.dropped())
                .put("abortedTransactions", summary.abortedTransactions());
        summary.undroppedTopics().forEach(json.putArray("undroppedTopics")::add);
        var lines = new ArrayList<String>();
        lines.add("Restored the state at %s into %s."
                .formatted(Terminal.time(json.path("time").asLong()), Terminal.escape(dataDir.toString())));
        if (summary.abortedTransactions() > 0) {
            lines.add("Aborted " + summary.abortedTransactions() + " transaction(s) that were open then.");
        }
        if (dropDueBefore != null) {
            lines.add("Left out " + Terminal.records(summary.dropped()) + " as already delivered.");
        }
        if (!summary.undroppedTopics().isEmpty()) {
            lines.add("Nothing was left out of these topics, because they were paused or paced: "
                    + String.join(", ", summary.undroppedTopics()));
        }
        lines.add(
                "Pending: %s, of which %d overdue.".formatted(Terminal.records(summary.pending()), summary.overdue()));
        if (summary.shards() > 1) {
            lines.add(
                    "The folder has %d shards, so start it as a node of a cluster. The shards are then spread over the nodes in its controller.quorum.voters."
                            .formatted(summary.shards()));
        }
        lines.add(
                "Delivery is paused. Start the broker, look at the overdue records, and then run 'tarry delayed resume'.");
        output.print(json, String.join("\n", lines));
    }
}
