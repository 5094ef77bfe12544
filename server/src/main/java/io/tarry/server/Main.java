package io.tarry.server;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tarry.server.cli.BackupCommand;
import io.tarry.server.cli.ClusterCommand;
import io.tarry.server.cli.CommandFailure;
import io.tarry.server.cli.CompletionCommand;
import io.tarry.server.cli.DelayedCommand;
import io.tarry.server.cli.FindCommand;
import io.tarry.server.cli.RelayCommand;
import io.tarry.server.cli.RestoreCommand;
import io.tarry.server.cli.SendCommand;
import io.tarry.server.cli.StoreCommand;
import io.tarry.server.cli.TailCommand;
import io.tarry.server.cli.TopicCommand;
import io.tarry.server.logging.DirectLogging;
import io.tarry.server.logging.LogLayout;
import io.tarry.store.folder.StoreOpenException;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.AccessDeniedException;
import java.util.Arrays;
import picocli.CommandLine;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ScopeType;
import picocli.CommandLine.UnmatchedArgumentException;

/** The {@code tarry} command. Exits with 0 on success, 1 on a failure and 2 on a wrong command line or setting. */
public final class Main {

    private Main() {}

    public static void main(String[] arguments) {
        tuneLibraries();
        // Java replaces bytes that it cannot decode with U+FFFD. Refuse that, or two different ids could become the
        // same.
        for (String argument : arguments) {
            if (argument.contains("\uFFFD")) {
                System.err.printf(
                        "tarry: The argument '%s' is not text in the locale's character set, %s. Set LC_ALL to a locale"
                                + " that matches it, or give bytes with --id-hex, --key-hex or --hex.%n",
                        LogLayout.oneLine(argument), System.getProperty("native.encoding"));
                System.exit(ExitCode.USAGE);
            }
        }
        boolean serves = arguments.length > 0 && arguments[0].equals(ServeCommand.NAME);
        if (serves) {
            Preloader.start();
        }
        System.exit((serves ? serveOnly(new ServeCommand()) : commandLine()).execute(arguments));
    }

    static CommandLine commandLine() {
        return with(
                new ServeCommand().spec(),
                SendCommand.class,
                TailCommand.class,
                DelayedCommand.class,
                TopicCommand.class,
                FindCommand.class,
                StoreCommand.class,
                ClusterCommand.class,
                RelayCommand.class,
                BackupCommand.class,
                RestoreCommand.class,
                CompletionCommand.class);
    }

    /**
     * Builds a command line with only {@code serve}. Reading the other commands' annotations would take a third of the
     * start-up time.
     */
    static CommandLine serveOnly(ServeCommand serve) {
        return with(serve.spec());
    }

    private static CommandLine with(Object... subcommands) {
        CommandSpec spec = CommandSpec.create()
                .name("tarry")
                .scopeType(ScopeType.INHERIT)
                .versionProvider(new Version())
                .addOption(OptionSpec.builder("-h", "--help")
                        .usageHelp(true)
                        .scopeType(ScopeType.INHERIT)
                        .description("Show this help message and exit.")
                        .build())
                .addOption(OptionSpec.builder("-V", "--version")
                        .versionHelp(true)
                        .scopeType(ScopeType.INHERIT)
                        .description("Print version information and exit.")
                        .build());
        spec.usageMessage().description("A Kafka-compatible broker that can deliver a message later.");
        var root = new CommandLine(spec);
        Arrays.stream(subcommands).forEach(root::addSubcommand);
        return root.setExpandAtFiles(false)
                .setOut(new PrintWriter(System.out, /* autoFlush= */ true, UTF_8))
                .setParameterExceptionHandler((e, ignored) -> reportUsageError(e))
                .setExecutionExceptionHandler((e, command, ignored) -> reportFailure(e, command));
    }

    private static int reportFailure(Exception e, CommandLine command) throws Exception {
        if (!(e instanceof CommandFailure || e instanceof StoreOpenException || e instanceof IOException)) {
            throw e;
        }
        // Such an exception's message is only the file's name.
        String reason = e instanceof AccessDeniedException
                ? ": permission denied. Run this as a user who may use that file."
                : "";
        command.getErr().println("tarry: " + LogLayout.oneLine(e.getMessage() + reason));
        return ExitCode.SOFTWARE;
    }

    /**
     * Sets system properties that libraries read. They affect the whole JVM, so only a main method sets them, never a
     * server.
     */
    static void tuneLibraries() {
        DirectLogging.choose();
        var properties = System.getProperties();
        properties.putIfAbsent("picocli.converters.excludes", "java\\.(sql|time)\\..*");
        properties.putIfAbsent("io.netty.leakDetection.level", "disabled");
        // Tarry uses neither Netty's Flight Recorder events nor its channel ids, and both are slow to set up.
        properties.putIfAbsent("io.netty.jfr.enabled", "false");
        properties.putIfAbsent("io.netty.machineId", "02:00:00:00:00:01");
        properties.putIfAbsent("io.netty.processId", "1");
    }

    private static int reportUsageError(ParameterException e) {
        CommandLine command = e.getCommandLine();
        String guess = e instanceof UnmatchedArgumentException unmatched
                        && !unmatched.getSuggestions().isEmpty()
                ? " Did you mean " + unmatched.getSuggestions().get(0) + "?"
                : "";
        command.getErr()
                .printf(
                        "tarry: %s.%s See '%s --help'.%n",
                        e.getMessage(), guess, command.getCommandSpec().qualifiedName());
        return ExitCode.USAGE;
    }
}
