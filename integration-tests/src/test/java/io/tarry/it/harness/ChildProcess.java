package io.tarry.it.harness;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** A program that a test started. Its output is kept in files, and it never outlives the tests. */
public final class ChildProcess implements AutoCloseable {
    private static final int REPORTED_LINES = 40;

    private final Path folder;
    private final Process process;

    private ChildProcess(Path folder, Process process) {
        this.folder = folder;
        this.process = process;
    }

    public static ChildProcess start(List<String> command) {
        return start(command, Map.of());
    }

    public static ChildProcess start(List<String> command, Map<String, String> environment) {
        Path folder = Build.newFolder(Path.of(command.get(0)).getFileName().toString());
        var builder = new ProcessBuilder(command)
                .directory(folder.toFile())
                .redirectOutput(folder.resolve("stdout").toFile())
                .redirectError(folder.resolve("stderr").toFile());
        // A developer's own settings must not reach the broker, and a JVM announces these options on stderr.
        builder.environment().keySet().removeIf(name -> name.matches("(TARRY|KAFKA)_.*|.*JAVA.*_OPTIONS"));
        builder.environment().putAll(environment);
        try {
            var child = new ChildProcess(folder, builder.start());
            killWhenThisJvmEnds(child.process);
            OutputOnFailure.watch(child);
            return child;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** The watchdog's input is a pipe from this JVM, which closes however the JVM ends. No hook runs on a kill. */
    private static void killWhenThisJvmEnds(Process process) throws IOException {
        Process watchdog = new ProcessBuilder("sh", "-c", "read ignored; kill -9 " + process.pid())
                .redirectError(Redirect.DISCARD)
                .start();
        var unused = process.onExit().thenRun(watchdog.toHandle()::destroyForcibly);
    }

    /** Gives the program this text as its whole input. */
    public ChildProcess input(String text) {
        try (OutputStream stdin = process.getOutputStream()) {
            stdin.write(text.getBytes(UTF_8));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return this;
    }

    public List<String> stdout() {
        return wholeLines("stdout");
    }

    public List<String> stderr() {
        return wholeLines("stderr");
    }

    public long pid() {
        return process.pid();
    }

    public boolean isAlive() {
        return process.isAlive();
    }

    /** Waits for the end and returns the exit status. */
    public int awaitExit() {
        try {
            assertThat(process.waitFor(TestTimeout.LIMIT_MS, MILLISECONDS))
                    .as("%s has ended", this)
                    .isTrue();
            return process.exitValue();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new AssertionError("Interrupted while waiting for " + this, e);
        }
    }

    /** Waits for exit status 0 and returns the lines of stdout. */
    public List<String> awaitSuccess() {
        assertThat(awaitExit()).as("exit status of %s", this).isZero();
        return stdout();
    }

    /** Sends a signal such as STOP or CONT. */
    public void signal(String name) {
        start(List.of("sh", "-c", "kill -" + name + " " + pid())).awaitSuccess();
    }

    /** Sends SIGTERM and returns the exit status. */
    public int terminate() {
        process.destroy();
        return awaitExit();
    }

    /** Sends SIGKILL and waits for the end. */
    @Override
    public void close() {
        process.destroyForcibly().onExit().join();
    }

    @Override
    public String toString() {
        return folder.getFileName().toString();
    }

    String report() {
        String state = process.isAlive() ? "is running" : "ended with status " + process.exitValue();
        return "%s %s. Its output is in %s%n--- stdout%n%s%n--- stderr%n%s"
                .formatted(this, state, folder, tail(stdout()), tail(stderr()));
    }

    private static String tail(List<String> lines) {
        return String.join("\n", lines.subList(Math.max(0, lines.size() - REPORTED_LINES), lines.size()));
    }

    /** Leaves out a last line that a running program may still be writing. */
    private List<String> wholeLines(String file) {
        try {
            boolean running = process.isAlive();
            String text = new String(Files.readAllBytes(folder.resolve(file)), UTF_8);
            return (running ? text.substring(0, text.lastIndexOf('\n') + 1) : text)
                    .lines()
                    .toList();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
