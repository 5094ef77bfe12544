package io.tarry.server;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tarry.replication.ClusterConfig;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Option;

/** {@code tarry cluster local}: runs several nodes on this machine, each in its own process. */
@Command(
        name = "local",
        description = "Runs a cluster on this machine, until it is stopped.",
        sortOptions = false,
        footer = {"", "The nodes serve HTTP on the ports from P+100, and replicate on those from P+200."})
public final class LocalCluster implements Callable<Integer> {

    private static final int CLUSTER_PORT_OFFSET = 200;
    private static final int MAX_PORT = 65_535;
    private static final String HOST = "127.0.0.1";

    @Option(
            names = "--port",
            paramLabel = "P",
            description = "The first node's port for clients (default: 9092). The others follow it.")
    int port = 9092;

    @Option(names = "--nodes", paramLabel = "N", description = "How many nodes to run (default: 3).")
    int nodes = 3;

    @Option(
            names = "--data-dir",
            paramLabel = "D",
            description = "The parent of the nodes' data folders (default: ./data).")
    Path folder = Path.of("data");

    @Option(names = "--set", paramLabel = "key=value", description = "One setting for every node. May be repeated.")
    List<String> assignments = new ArrayList<>();

    private final CompletableFuture<Integer> end = new CompletableFuture<>();
    private final AtomicInteger starting = new AtomicInteger();

    @Override
    public Integer call() throws IOException {
        if (nodes < 1 || nodes > ClusterConfig.MAX_MEMBERS) {
            System.err.println(
                    "tarry: --nodes is " + nodes + ". Give a number from 1 to " + ClusterConfig.MAX_MEMBERS + ".");
            return ExitCode.USAGE;
        }
        int maxPort = MAX_PORT - CLUSTER_PORT_OFFSET - nodes + 1;
        if (port < 1 || port > maxPort) {
            System.err.println("tarry: --port is " + port + ". Give one from 1 to " + maxPort + ".");
            return ExitCode.USAGE;
        }
        starting.set(nodes);
        StopSignals.onStop(() -> end.complete(ExitCode.OK));
        var processes = new ArrayList<Process>();
        try {
            for (int id = 1; id <= nodes; id++) {
                processes.add(start(id));
            }
            var unused = CompletableFuture.allOf(
                            processes.stream().map(Process::onExit).toArray(CompletableFuture<?>[]::new))
                    .thenRun(() -> end.complete(ExitCode.SOFTWARE));
            return end.join();
        } finally {
            end.complete(ExitCode.SOFTWARE);
            // Use the handle, because Process.destroy would close the pipes and lose the node's last output.
            processes.forEach(process -> process.toHandle().destroy());
            processes.forEach(process -> process.onExit().join());
        }
    }

    private Process start(int id) throws IOException {
        List<String> serve = serveArguments(id);
        var command = new ArrayList<String>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.addAll(ManagementFactory.getRuntimeMXBean().getInputArguments());
        command.addAll(List.of("-jar", System.getProperty("java.class.path")));
        command.addAll(serve);
        Process process = new ProcessBuilder(command).start();
        System.out.printf("Node %d is process %d, on %s%n", id, process.pid(), address(id, 0));
        relay(process.errorReader(UTF_8), line -> System.err.println("[node " + id + "] " + line));
        // A node that starts without a shard says so, and says that it is ready only when it gets one.
        var hasStarted = new AtomicBoolean();
        relay(process.inputReader(UTF_8), readyLine -> {
            if (!hasStarted.getAndSet(true) && starting.decrementAndGet() == 0) {
                System.out.println(Version.text() + " is ready on " + eachNode(node -> address(node, 0), ", "));
            }
        });
        var unused = process.onExit().thenRun(() -> ended(id, process.exitValue(), serve));
        return process;
    }

    private List<String> serveArguments(int id) {
        var arguments = new ArrayList<>(List.of(
                "serve",
                "--data-dir=" + folder.resolve("node-" + id),
                "--port=" + (port + id - 1),
                "--set=node.id=" + id,
                "--set=" + ClusterConfig.VOTERS + "="
                        + eachNode(node -> node + "@" + address(node, CLUSTER_PORT_OFFSET), ",")));
        assignments.forEach(assignment -> arguments.add("--set=" + assignment));
        return arguments;
    }

    private void ended(int id, int status, List<String> serve) {
        if (starting.get() > 0) {
            end.complete(status == ExitCode.USAGE ? status : ExitCode.SOFTWARE);
        } else if (!end.isDone()) {
            String arguments = serve.stream().map(LocalCluster::quoted).collect(Collectors.joining(" "));
            System.out.printf("Node %d has ended. To start it again: tarry %s%n", id, arguments);
        }
    }

    private static String quoted(String argument) {
        return argument.matches("[\\w@=:,./-]+") ? argument : "'" + argument.replace("'", "'\\''") + "'";
    }

    private String address(int id, int offset) {
        return HOST + ":" + (port + offset + id - 1);
    }

    private String eachNode(IntFunction<String> text, String separator) {
        return IntStream.rangeClosed(1, nodes).mapToObj(text).collect(Collectors.joining(separator));
    }

    private static void relay(BufferedReader from, Consumer<String> to) {
        var thread = new Thread(
                () -> {
                    try {
                        from.lines().forEach(to);
                    } catch (UncheckedIOException closed) {
                        to.accept("The rest of its output is lost: " + closed.getMessage());
                    }
                },
                "tarry-relay");
        thread.setDaemon(true);
        thread.start();
    }
}
