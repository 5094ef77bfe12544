package io.tarry.server.cli;

import io.tarry.server.backup.BackupManifest;
import io.tarry.server.backup.BackupWriter;
import io.tarry.server.show.Json;
import io.tarry.server.show.Terminal;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;

/** {@code tarry backup}: copies a running broker's log into a folder. */
@Command(
        name = "backup",
        description =
                "Copies a running broker or cluster into a folder. Another run into that folder copies only what is new.")
@SuppressWarnings("NullAway.Init") // Picocli sets the fields.
public final class BackupCommand implements Callable<Integer> {
    private static final Duration RETRY_PAUSE = Duration.ofSeconds(2);

    @Option(
            names = "--to",
            required = true,
            paramLabel = "DIR",
            description = "The backup's folder. It is made if it is missing.")
    Path folder;

    @Option(
            names = "--mb-per-second",
            paramLabel = "N",
            description = "How fast to copy at most. 0 means no limit (default: ${DEFAULT-VALUE}).")
    int megabytesPerSecond = 50;

    @Option(
            names = "--retries",
            paramLabel = "N",
            description =
                    "How often to try again, 2 s apart, if the broker is lost and no file gets copied (default: ${DEFAULT-VALUE}).")
    int retries = 30;

    @Mixin
    OutputOptions output;

    @Mixin
    ApiClient api;

    @Override
    public Integer call() throws IOException, InterruptedException {
        if (megabytesPerSecond < 0 || retries < 0) {
            throw new ParameterException(output.spec.commandLine(), "--mb-per-second and --retries cannot be negative");
        }
        // A wrong address or login is reported at once, and before the folder is made.
        var unused = api.get("/api/clock", Map.of());
        try (var writer = new BackupWriter(folder)) {
            writer.checkEarlierRuns(damage ->
                    output.note("In the earlier backup, " + Terminal.escape(damage) + ". Copying that again."));
            var download = new BackupDownload(api, writer, megabytesPerSecond * 1_000_000L, output::note);
            report(copyWithRetries(download), download.copiedBytes());
        }
        return ExitCode.OK;
    }

    private BackupManifest copyWithRetries(BackupDownload download) throws IOException, InterruptedException {
        for (int failures = 0; ; ) {
            long filesBefore = download.copiedSegments();
            try {
                return download.run();
            } catch (CommandFailure.Retriable e) {
                failures = download.copiedSegments() > filesBefore ? 1 : failures + 1;
                if (failures > retries) {
                    throw new CommandFailure(
                            e.getMessage()
                                    + " The backup did not finish. An earlier one in that folder is still usable.",
                            e);
                }
                if (failures == 1) {
                    output.note(Terminal.escape(String.valueOf(e.getMessage())) + " Trying again.");
                }
                Thread.sleep(RETRY_PAUSE.toMillis());
            }
        }
    }

    private void report(BackupManifest manifest, long copiedBytes) {
        output.print(
                Json.object()
                        .put("time", manifest.time())
                        .put("bytes", manifest.bytes())
                        .put("copiedBytes", copiedBytes),
                "Backed up the state at %s to %s. It has %s, and this run copied %s."
                        .formatted(
                                Terminal.time(manifest.time()),
                                Terminal.escape(folder.toString()),
                                Terminal.megabytes(manifest.bytes()),
                                Terminal.megabytes(copiedBytes)));
    }
}
