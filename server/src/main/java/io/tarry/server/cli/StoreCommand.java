package io.tarry.server.cli;

import io.tarry.broker.tools.LogInspection;
import io.tarry.server.TarryServer;
import io.tarry.server.show.Terminal;
import io.tarry.store.env.LocalDisk;
import io.tarry.store.file.DamagedFileException;
import io.tarry.store.folder.DataFolder;
import io.tarry.store.repair.OfflineStore;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/**
 * {@code tarry store}: tools for the data folder of a stopped broker. Each exits with 1 if the folder is still damaged.
 */
@Command(name = "store", description = "Examines and repairs the data folder of a stopped broker.")
@SuppressWarnings("NullAway.Init") // Picocli sets the fields.
public final class StoreCommand {
    /** The {@code --data-dir} option. */
    static final class Folder {
        @Option(names = "--data-dir", paramLabel = "D", description = "The data folder (default: ./data).")
        Path path = Path.of("data");

        @Option(names = "--shard", paramLabel = "N", description = "The shard, on a node that has several.")
        @Nullable
        Integer shard;

        /** Returns the folders of all the node's shards, or of the one that was named. */
        List<Path> ofShards() throws IOException {
            List<Integer> found = DataFolder.shardsIn(new LocalDisk(), path);
            if (shard != null && !found.contains(shard)) {
                throw new CommandFailure(
                        path + " has no shard " + shard + ". It has " + (found.isEmpty() ? "none" : found) + ".");
            }
            return found.isEmpty()
                    ? List.of(path)
                    : found.stream()
                            .filter(each -> shard == null || shard.equals(each))
                            .map(each -> DataFolder.ofShard(path, each))
                            .toList();
        }

        Path ofShard() throws IOException {
            List<Path> all = ofShards();
            if (all.size() > 1) {
                throw new CommandFailure(path + " has the shards " + DataFolder.shardsIn(new LocalDisk(), path)
                        + ". Name one with --shard.");
            }
            return all.get(0);
        }

        OfflineStore open() throws IOException {
            return new OfflineStore(new LocalDisk(), ofShard());
        }
    }

    @Spec
    CommandSpec spec;

    @Command(
            description =
                    "Checks that the log has no gaps, that every checksum is correct, and that the queues match the log.")
    int verify(@Mixin Folder folder) throws IOException {
        List<Path> shards = folder.ofShards();
        int status = ExitCode.OK;
        for (Path shard : shards) {
            if (shards.size() > 1) {
                out().println(Terminal.escape(shard.toString()) + ":");
            }
            status = Math.max(status, verify(shard));
        }
        return status;
    }

    private int verify(Path folder) throws IOException {
        var report = new InspectionReport(out(), err());
        try (var store = new OfflineStore(new LocalDisk(), folder)) {
            store.loadLog();
            var inspection = new LogInspection(store, report);
            inspection.includeCaches();
            inspection.run();
            out().printf(
                            "Checked %d entries. %s%n",
                            inspection.entries(), report.isClean() ? "No damage found." : "Found damage.");
        } catch (DamagedFileException e) {
            report.problem(String.valueOf(e.getMessage()));
        }
        return finish(report, out(), folder);
    }

    @Command(description = "Prints every entry of the log, with its records.")
    int dump(
            @Mixin Folder folder,
            @Option(names = "--topic", paramLabel = "T", description = "Only this topic's entries.") @Nullable
                    String topic,
            @Option(names = "--json", description = "Prints each entry as a line of JSON.") boolean json)
            throws IOException {
        var report = new InspectionReport(err(), err());
        try (OfflineStore store = folder.open();
                var dump = new LogDump(report, out(), topic, json)) {
            store.loadLog();
            new LogInspection(store, dump).run();
        } catch (DamagedFileException e) {
            report.problem(String.valueOf(e.getMessage()));
        }
        return finish(report, err(), folder.ofShard());
    }

    private static int finish(InspectionReport report, PrintWriter out, Path folder) {
        if (report.isClean()) {
            return ExitCode.OK;
        }
        out.println(DamagedFileException.repairAdvice(folder));
        return ExitCode.SOFTWARE;
    }

    @Command(description = "Rebuilds the queues and the indexes from the log. Drops no data without --drop-damaged.")
    int repair(
            @Mixin Folder folder,
            @Option(names = "--drop-damaged", description = "Permanently drops the damaged parts of the log.")
                    boolean drop)
            throws IOException {
        try (OfflineStore store = folder.open()) {
            if (store.isClustered()) {
                throw new CommandFailure(
                        folder.ofShard()
                                + " belongs to a cluster, whose logs must stay alike. Move it away and start the node: it copies the leader's.");
            }
            store.loadLogWithPlaceholders(out()::println);
            var inspection = new LogInspection(store, new InspectionReport(out(), err()));
            inspection.run();
            if (inspection.isLogDamaged()) {
                out().println("Dropping the damage loses:");
                inspection.losses().forEach(line -> out().println("  " + line));
                out().println(
                                "  any delayed records that were stored there, and anything else written there after the last snapshot");
                if (!drop) {
                    out().println(
                                    "Nothing was dropped. Restore the files from a backup, or run this again with --drop-damaged.");
                    return ExitCode.SOFTWARE;
                }
            }
            store.deleteCheckpoint();
            inspection.dropDamage();
        } catch (DamagedFileException e) {
            throw new CommandFailure(e.getMessage() + ". Only a backup can restore that.", e);
        }
        err().println("Rebuilding the queues and the indexes...");
        TarryServer.recover(folder.ofShard());
        out().println("Repaired. The broker can start.");
        return ExitCode.OK;
    }

    private PrintWriter out() {
        return spec.commandLine().getOut();
    }

    private PrintWriter err() {
        return spec.commandLine().getErr();
    }
}
