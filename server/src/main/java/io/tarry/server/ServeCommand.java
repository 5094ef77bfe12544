package io.tarry.server;

import io.tarry.protocol.Listener;
import io.tarry.protocol.TransportConfig;
import io.tarry.server.http.HttpConfig;
import io.tarry.server.settings.Settings;
import io.tarry.server.settings.SettingsException;
import io.tarry.server.settings.SettingsLoader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.apache.kafka.common.config.ConfigException;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Option;

/** {@code tarry serve}: runs a server until a signal stops it or it fails. */
@Command(
        name = "serve",
        description = "Runs the broker until it is stopped.",
        sortOptions = false,
        footer = {
            "",
            "Flags override TARRY_* environment variables, which override the file.",
            "For example, TARRY_NUM_NETWORK_THREADS sets num.network.threads."
        })
final class ServeCommand implements Callable<Integer> {
    private static final int MAX_PORT = 65_535;

    @Option(names = "--data-dir", paramLabel = "D", description = "The data folder, log.dirs (default: ./data).")
    @Nullable
    String dataDir;

    @Option(names = "--port", paramLabel = "P", description = "The listener's port (default: 9092; 0 picks one).")
    @Nullable
    Integer port;

    @Option(
            names = "--http-port",
            paramLabel = "P",
            description = "The HTTP API's port, http.port (default: the listener's plus 100).")
    @Nullable
    String httpPort;

    @Option(names = "--config", paramLabel = "FILE", description = "A file of key=value settings.")
    @Nullable
    Path configFile;

    @Option(names = "--set", paramLabel = "key=value", description = "One setting. May be repeated.")
    List<String> assignments = new ArrayList<>();

    @Option(names = "--test-clock", description = "For tests: lets POST /api/clock/advance skip time.")
    boolean testClock;

    @Override
    public Integer call() {
        var stop = new CompletableFuture<@Nullable Void>();
        StopSignals.onStop(() -> stop.complete(null));
        Thread.setDefaultUncaughtExceptionHandler((thread, failure) -> stop.completeExceptionally(failure));
        try {
            serve(loadSettings(System.getenv()), stop);
            return ExitCode.OK;
        } catch (SettingsException e) {
            return refuse(e, ExitCode.USAGE);
        } catch (StartException e) {
            return refuse(e, ExitCode.SOFTWARE);
        } catch (RuntimeException e) {
            Throwable failure = e instanceof CompletionException ? e.getCause() : e;
            LoggerFactory.getLogger(TarryServer.class).error("Tarry stopped after a fatal failure.", failure);
            return ExitCode.SOFTWARE;
        }
    }

    Settings loadSettings(Map<String, String> environment) throws SettingsException {
        var loader = new SettingsLoader(TarryServer.definitions(), ServerConfig.ALIASES);
        if (configFile != null) {
            loader.addFile(configFile);
        }
        loader.addEnvironment(environment);
        loader.addAssignments(assignments, "--set");
        if (dataDir != null) {
            loader.add(ServerConfig.LOG_DIRS, dataDir, "--data-dir");
        }
        if (httpPort != null) {
            loader.add(HttpConfig.PORT, httpPort, "--http-port");
        }
        if (testClock) {
            loader.add(ServerConfig.TEST_CLOCK, "true", "--test-clock");
        }
        if (port != null) {
            changePort(loader, port);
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

    private static void serve(Settings settings, CompletableFuture<?> stop) throws SettingsException, StartException {
        try {
            new Serving(settings.values(), stop, server -> System.out.println(readyLine(server))).run();
        } catch (ConfigException e) {
            throw settings.explain(e);
        }
    }

    private static String readyLine(TarryServer server) {
        var line = new StringJoiner(", ", Version.text() + " is ready on ", "");
        for (Listener listener : server.listeners()) {
            line.add(listener.address());
        }
        return line.toString();
    }

    private static int refuse(Exception reason, int exitCode) {
        System.err.println("tarry: " + LogLayout.oneLine(String.valueOf(reason.getMessage())));
        return exitCode;
    }
}
