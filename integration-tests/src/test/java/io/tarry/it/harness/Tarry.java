package io.tarry.it.harness;

import static io.tarry.it.harness.TestTimeout.await;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The built product, run through its launcher. Its data folder and its port stay the same across restarts. */
public final class Tarry implements RunningBroker {
    private static final Pattern READY = Pattern.compile("Tarry \\S+ is ready on .+:(\\d+)");

    private final Path dataFolder = Build.newFolder("data");
    private final List<String> options = new ArrayList<>();
    // A test's broker does not live long enough for the optimising compiler to pay for itself.
    private final Map<String, String> environment =
            new HashMap<>(Map.of("TARRY_OPTS", "-XX:TieredStopAtLevel=1", "TARRY_HTTP_PORT", "0"));
    private List<String> wrapper = List.of();
    private String listeners = "";
    private int port = Ports.reserve();
    private ChildProcess process;

    /** One broker with default settings, for all tests that keep to their own topics and leave it running. */
    public static RunningBroker shared() {
        return Shared.TARRY;
    }

    /** Runs the launcher with exactly these arguments. */
    public static ChildProcess run(String... arguments) {
        return ChildProcess.start(command(List.of(arguments)));
    }

    public Tarry withOptions(String... serveOptions) {
        options.addAll(List.of(serveOptions));
        return this;
    }

    public Tarry withSetting(String keyAndValue) {
        return withOptions("--set", keyAndValue);
    }

    public Tarry withSettings(List<String> settings) {
        settings.forEach(this::withSetting);
        return this;
    }

    public Tarry withVariable(String name, String value) {
        environment.put(name, value);
        return this;
    }

    public Tarry withJvmOptions(String jvmOptions) {
        environment.merge("TARRY_OPTS", jvmOptions, (old, added) -> old + " " + added);
        return this;
    }

    /** Runs the launcher through a wrapper command, which receives it as its last arguments. */
    public Tarry within(String... command) {
        wrapper = List.of(command);
        return this;
    }

    /** Leaves a variable to the product's default. */
    public Tarry withoutVariable(String name) {
        environment.remove(name);
        return this;
    }

    /** Sets the listeners. The broker's {@link #port} is then that of the last one. */
    public Tarry withListeners(String setting) {
        listeners = setting;
        return this;
    }

    public Tarry withPort(int fixedPort) {
        port = fixedPort;
        return this;
    }

    /** Runs {@code tarry serve} without waiting for it. */
    public ChildProcess launch() {
        var arguments = new ArrayList<>(List.of("serve", "--data-dir", dataFolder.toString()));
        arguments.addAll(
                listeners.isEmpty() ? List.of("--port", "" + port) : List.of("--set", "listeners=" + listeners));
        arguments.addAll(options);
        process = ChildProcess.start(
                Stream.concat(wrapper.stream(), command(arguments).stream()).toList(), environment);
        return process;
    }

    /** Runs {@code tarry serve} and waits for its ready line. */
    public Tarry start() {
        launch();
        return awaitReady();
    }

    /** Waits for the ready line of a process that was launched. */
    public Tarry awaitReady() {
        await("the ready line")
                .until(() -> !process.isAlive() || !process.stdout().isEmpty());
        Matcher ready = READY.matcher(String.join("\n", process.stdout()));
        if (!ready.matches()) {
            process.close();
            throw new AssertionError("Tarry did not start. " + process.report());
        }
        port = Integer.parseInt(ready.group(1));
        return this;
    }

    /** Ends the process in the given way and starts another. */
    public void restartAfter(Stop stop) {
        switch (stop) {
            case SIGTERM -> assertThat(process.terminate()).as("exit status").isZero();
            case SIGKILL -> process.close();
        }
        start();
    }

    public ChildProcess process() {
        return process;
    }

    public Path dataFolder() {
        return dataFolder;
    }

    @Override
    public int port() {
        return port;
    }

    @Override
    public void close() {
        if (process != null) {
            process.close();
        }
        Build.delete(dataFolder);
    }

    private static List<String> command(List<String> arguments) {
        var command = new ArrayList<>(List.of(Build.LAUNCHER.toString()));
        command.addAll(arguments);
        return command;
    }

    public enum Stop {
        SIGTERM,
        SIGKILL
    }

    private static final class Shared {
        static final Tarry TARRY = new Tarry().start();

        static {
            Runtime.getRuntime().addShutdownHook(new Thread(TARRY::close));
        }
    }
}
