package io.tarry.it.harness;

import static io.tarry.it.harness.TestTimeout.await;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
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
    private final Path diskFaults = Build.newFolder("faults");
    private List<String> program = List.of(Build.LAUNCHER.toString());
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

    /** Gives each launch an empty file system of this size, such as {@code 48m}. It skips the test where that is not allowed. */
    public Tarry withOwnDisk(String size) {
        String mount = "mount -t tmpfs -o size=%s tarry %s".formatted(size, dataFolder);
        assumeTrue(
                ChildProcess.start(List.of("sh", "-c", "unshare -rm " + mount)).awaitExit() == 0,
                "This system does not let a user mount a file system.");
        return within("unshare", "-rm", "sh", "-c", mount + " && exec \"$@\"", "sh");
    }

    /** Runs the launcher of another build from the next launch on. */
    public Tarry withLauncher(Path launcher) {
        program = List.of(launcher.toString());
        return this;
    }

    /** Runs this build from the next launch on, in a way that lets {@link #setDiskFault} take effect. */
    public Tarry withFaultyDisk() {
        program = List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-Dfaults=" + diskFaults,
                "-cp",
                Build.LAUNCHER.resolveSibling("server/target/tarry.jar")
                        + File.pathSeparator
                        + Build.DIRECTORY.resolve("test-classes"),
                "io.tarry.server.FaultyDiskMain");
        return this;
    }

    /** The ways in which a disk can be made to fail. */
    public enum DiskFault {
        STALLED,
        FULL
    }

    public void setDiskFault(DiskFault fault, boolean present) {
        Path file = diskFaults.resolve(fault.name().toLowerCase(Locale.ROOT));
        try {
            if (present) {
                Files.writeString(file, "");
            } else {
                Files.deleteIfExists(file);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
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
                Stream.of(wrapper, program, arguments).flatMap(List::stream).toList(), environment);
        return process;
    }

    /** Runs {@code tarry serve} and waits for its ready line. */
    public Tarry start() {
        launch();
        return awaitReady();
    }

    /** Waits for the ready line of a process that was launched. */
    public Tarry awaitReady() {
        await("the ready line").until(() -> !process.isAlive() || !readyLines().isEmpty());
        Matcher ready = READY.matcher(String.join("\n", readyLines()));
        if (!ready.matches()) {
            process.close();
            throw new AssertionError("Tarry did not start. " + process.report());
        }
        port = Integer.parseInt(ready.group(1));
        return this;
    }

    /** Leaves out what a node prints while it waits for its first shard. */
    private List<String> readyLines() {
        return process.stdout().stream()
                .filter(line -> !line.contains("has joined as node"))
                .toList();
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
        Build.delete(diskFaults);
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
