package io.tarry.server;

import io.tarry.protocol.listener.Listener;
import io.tarry.protocol.listener.TransportConfig;
import io.tarry.server.http.HttpConfig;
import io.tarry.server.logging.LogLayout;
import io.tarry.server.logging.LoggingConfigurator;
import io.tarry.server.settings.Settings;
import io.tarry.server.settings.SettingsException;
import io.tarry.server.settings.SettingsLoader;
import io.tarry.store.env.Environment;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Supplier;
import org.apache.kafka.common.config.ConfigException;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;

/**
 * {@code tarry serve}: runs a server until a signal stops it or it fails. Unlike the other commands it is built without
 * annotations, because reading them would take a tenth of the start-up time.
 */
final class ServeCommand implements Callable<Integer> {
    static final String NAME = "serve";

    private static final int MAX_PORT = 65_535;

    private final CommandSpec spec = CommandSpec.wrapWithoutInspection(this).name(NAME);
    private final OptionSpec dataDir =
            option("--data-dir", "D", String.class, "The data folder, log.dirs (default: ./data).");
    private final OptionSpec port =
            option("--port", "P", Integer.class, "The listener's port (default: 9092; 0 picks one).");
    private final OptionSpec httpPort = option(
            "--http-port", "P", String.class, "The HTTP API's port, http.port (default: the listener's plus 100).");
    private final OptionSpec configFile = option(
            "--config", "FILE", Path.class, "A file of key=value settings, which may be Kafka's server.properties.");
    private final OptionSpec assignments =
            option("--set", "key=value", String[].class, "One setting. May be repeated.");
    private final OptionSpec testClock =
            option("--test-clock", "", boolean.class, "For tests: lets POST /api/clock/advance skip time.");

    private final Supplier<Environment> machine;

    ServeCommand() {
        this(Environment::system);
    }

    /** For tests that run a real node on a disk which they can make fail. */
    ServeCommand(Supplier<Environment> machine) {
        this.machine = machine;
        spec.usageMessage()
                .description("Runs the broker until it is stopped.")
                .sortOptions(false)
                .footer(
                        "",
                        "Flags override TARRY_* environment variables, which override the file.",
                        "For example, TARRY_NUM_NETWORK_THREADS sets num.network.threads.");
    }

    private OptionSpec option(String name, String label, Class<?> type, String description) {
        OptionSpec option = OptionSpec.builder(name)
                .paramLabel(label)
                .type(type)
                .description(description)
                .build();
        spec.addOption(option);
        return option;
    }

    CommandSpec spec() {
        return spec;
    }

    @Override
    public Integer call() {
        LoggingConfigurator.problem()
                .ifPresent(
                        problem -> LoggerFactory.getLogger(TarryServer.class).warn("{} The default applies.", problem));
        var stop = new CompletableFuture<@Nullable Void>();
        StopSignals.onStop(() -> stop.complete(null));
        Thread.setDefaultUncaughtExceptionHandler((thread, failure) -> stop.completeExceptionally(failure));
        try {
            serve(loadSettings(System.getenv()), stop);
            return ExitCode.OK;
        } catch (SettingsException e) {
            e.problems().forEach(ServeCommand::printError);
            return ExitCode.USAGE;
        } catch (StartException e) {
            printError(String.valueOf(e.getMessage()));
            return ExitCode.SOFTWARE;
        } catch (RuntimeException e) {
            Throwable failure = e instanceof CompletionException ? e.getCause() : e;
            LoggerFactory.getLogger(TarryServer.class).error("Tarry stopped after a fatal failure.", failure);
            return ExitCode.SOFTWARE;
        }
    }

    Settings loadSettings(Map<String, String> environment) throws SettingsException {
        var loader = new SettingsLoader(TarryServer.definitions(), ServerConfig.ALIASES);
        if (configFile.getValue() instanceof Path file) {
            loader.addFile(file);
        }
        loader.addEnvironment(environment);
        loader.addAssignments(assignments.stringValues(), "--set");
        if (dataDir.getValue() instanceof String folder) {
            loader.add(ServerConfig.LOG_DIRS, folder, "--data-dir");
        }
        if (httpPort.getValue() instanceof String number) {
            loader.add(HttpConfig.PORT, number, "--http-port");
        }
        if (testClock.getValue() instanceof Boolean wanted && wanted) {
            loader.add(ServerConfig.TEST_CLOCK, "true", "--test-clock");
        }
        if (port.getValue() instanceof Integer number) {
            changePort(loader, number);
        }
        return loader.load();
    }

    private static void changePort(SettingsLoader loader, int port) throws SettingsException {
        if (port < 0 || port > MAX_PORT) {
            throw new SettingsException("--port is " + port + ". Give one from 0 to " + MAX_PORT + ".");
        }
        Settings settings = loader.load();
        List<Listener> listeners;
        try {
            listeners = new TransportConfig(settings.values()).listeners();
        } catch (ConfigException e) {
            throw settings.explain(e);
        }
        if (listeners.size() > 1) {
            throw new SettingsException("--port cannot choose among the " + listeners.size()
                    + " listeners. Leave it out, and give the ports in the listeners setting.");
        }
        loader.add(TransportConfig.LISTENERS, listeners.get(0).withPort(port).toString(), "--port");
    }

    private void serve(Settings settings, CompletableFuture<?> stop) throws SettingsException, StartException {
        settings.logWarnings();
        try {
            new ServerLoop(settings.values(), machine.get(), stop, System.out::println).run();
        } catch (ConfigException e) {
            throw settings.explain(e);
        }
    }

    private static void printError(String message) {
        System.err.println("tarry: " + LogLayout.oneLine(message));
    }
}
