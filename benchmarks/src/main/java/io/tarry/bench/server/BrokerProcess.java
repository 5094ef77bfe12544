package io.tarry.bench.server;

import static java.util.Objects.requireNonNull;

import io.tarry.bench.client.BenchConnection;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.message.MetadataRequestData;
import org.apache.kafka.common.message.MetadataResponseData;
import org.apache.kafka.common.utils.Utils;
import org.jspecify.annotations.Nullable;

/** A broker process under test. Its port and its data folder stay the same across restarts. */
public final class BrokerProcess implements AutoCloseable {
    public static final Path ROOT = Path.of(System.getProperty("tarry.root", "."));

    /** The JVM options that {@code kafka-server-start.sh} uses. */
    private static final List<String> KAFKA_JVM_OPTIONS = List.of(
            "-Xmx1G",
            "-Xms1G",
            "-server",
            "-XX:+UseG1GC",
            "-XX:MaxGCPauseMillis=20",
            "-XX:InitiatingHeapOccupancyPercent=35",
            "-XX:+ExplicitGCInvokesConcurrent",
            "-XX:MaxInlineLevel=15",
            "-Djava.awt.headless=true");

    /**
     * The template for Kafka's settings. They are Kafka's defaults, except where the number of nodes requires
     * otherwise.
     */
    private static final String KAFKA_SETTINGS = """
            process.roles=broker,controller
            node.id=%4$d
            listeners=PLAINTEXT://127.0.0.1:%1$d,CONTROLLER://127.0.0.1:%2$d
            controller.listener.names=CONTROLLER
            controller.quorum.voters=%5$s
            log.dirs=%3$s
            offsets.topic.replication.factor=%6$d
            transaction.state.log.replication.factor=%6$d
            transaction.state.log.min.isr=%7$d
            share.coordinator.state.topic.replication.factor=%6$d
            share.coordinator.state.topic.min.isr=%7$d
            min.insync.replicas=%7$d
            """;

    private static final Duration START_TIMEOUT = Duration.ofMinutes(5);

    private final Contender contender;
    private final Membership membership;
    private final Path folder;
    private final int port = freePort();
    private final int httpPort = freePort();
    private final Thread killer = new Thread(this::kill);
    private String tarryOptions = "";
    private final Map<String, String> tarrySettings = new HashMap<>();
    private @Nullable TlsListener tls;
    private volatile @Nullable Process process;

    /**
     * A node's id and its cluster. {@code peerPorts} lists the ports for traffic between the nodes, starting with that
     * of node 1.
     */
    record Membership(int nodeId, List<Integer> peerPorts, Uuid clusterId) {
        String voters() {
            return IntStream.range(0, peerPorts.size())
                    .mapToObj(i -> (i + 1) + "@127.0.0.1:" + peerPorts.get(i))
                    .collect(Collectors.joining(","));
        }
    }

    /** Prepares a standalone node, with an empty data folder inside {@code parent}. */
    public BrokerProcess(Contender contender, Path parent) throws IOException, InterruptedException {
        this(contender, parent, new Membership(1, List.of(freePort()), Uuid.randomUuid()));
    }

    BrokerProcess(Contender contender, Path parent, Membership membership) throws IOException, InterruptedException {
        this.membership = membership;
        int replicas = Math.min(membership.peerPorts().size(), BenchCluster.REPLICAS);
        this.contender = contender;
        this.folder = Files.createTempDirectory(
                Files.createDirectories(parent), contender.name().toLowerCase(Locale.ROOT));
        Runtime.getRuntime().addShutdownHook(killer);
        if (contender == Contender.KAFKA) {
            Files.writeString(
                    settings(),
                    KAFKA_SETTINGS.formatted(
                            port,
                            membership.peerPorts().get(membership.nodeId() - 1),
                            data(),
                            membership.nodeId(),
                            membership.voters(),
                            replicas,
                            replicas / 2 + 1));
            run(java(List.of(
                    "kafka.tools.StorageTool",
                    "format",
                    "--cluster-id=" + membership.clusterId(),
                    "--config=" + settings())));
        }
        PageCache.writeBack(); // Otherwise the previous trial's dirty pages would be written during this one.
    }

    public Contender contender() {
        return contender;
    }

    public InetSocketAddress address() {
        return new InetSocketAddress(InetAddress.getLoopbackAddress(), port);
    }

    /** The port of Tarry's HTTP API. */
    public int httpPort() {
        return httpPort;
    }

    /** Sets JVM options for Tarry, which apply from its next start. */
    public BrokerProcess withTarryOptions(String options) {
        tarryOptions = options;
        return this;
    }

    /** Gives Tarry these settings, from its next start. */
    public BrokerProcess withTarrySettings(Map<String, String> settings) {
        tarrySettings.putAll(settings);
        return this;
    }

    /** Adds a listener with TLS, from the next start. */
    public void addTlsListener() throws IOException, InterruptedException {
        var listener = new TlsListener(freePort(), folder);
        tls = listener;
        for (List<String> keytool : listener.commandsToMakeFiles()) {
            run(keytool);
        }
        tarrySettings.putAll(listener.brokerSettings());
        if (contender == Contender.KAFKA) {
            var lines = new ArrayList<>(List.of("listeners=%s,CONTROLLER://127.0.0.1:%d"
                    .formatted(listeners(), membership.peerPorts().get(0))));
            lines.add("listener.security.protocol.map=PLAINTEXT:PLAINTEXT,SSL:SSL,CONTROLLER:PLAINTEXT");
            listener.brokerSettings().forEach((name, value) -> lines.add(name + "=" + value));
            Files.write(settings(), lines, StandardOpenOption.APPEND);
        }
    }

    public TlsListener tlsListener() {
        return requireNonNull(tls, "The broker has no listener with TLS");
    }

    private String listeners() {
        return "PLAINTEXT://127.0.0.1:" + port + (tls == null ? "" : ",SSL://127.0.0.1:" + tls.port());
    }

    /** Starts the broker. Returns the seconds from the launch to the first Metadata response that lists the broker. */
    public double start() throws IOException, InterruptedException {
        long startNs = System.nanoTime();
        launch();
        awaitAnswer();
        return (System.nanoTime() - startNs) / 1e9;
    }

    void launch() throws IOException {
        ProcessBuilder builder = builder(command());
        builder.environment().merge("TARRY_OPTS", tarryOptions, (given, ours) -> given + " " + ours);
        if (membership.peerPorts().size() > 1) {
            builder.environment()
                    .putAll(Map.of(
                            "TARRY_NODE_ID",
                            "" + membership.nodeId(),
                            "TARRY_CONTROLLER_QUORUM_VOTERS",
                            membership.voters()));
        }
        process = builder.start();
    }

    void awaitAnswer() throws IOException, InterruptedException {
        Process started = requireNonNull(process);
        long startNs = System.nanoTime();
        while (!answers()) {
            if (!started.isAlive() || System.nanoTime() - startNs > START_TIMEOUT.toNanos()) {
                throw new IOException(contender + " did not start:\n" + Files.readString(folder.resolve("output")));
            }
            Thread.sleep(5);
        }
    }

    private List<String> command() {
        return switch (contender) {
            case KAFKA ->
                java(Stream.concat(
                                KAFKA_JVM_OPTIONS.stream(),
                                Stream.of("kafka.Kafka", settings().toString()))
                        .toList());
            case TARRY ->
                Stream.concat(
                                Stream.of(
                                        ROOT.resolve("tarry").toString(),
                                        "serve",
                                        "--data-dir=" + data(),
                                        "--set=listeners=" + listeners(),
                                        "--http-port=" + httpPort),
                                tarrySettings.entrySet().stream()
                                        .map(setting -> "--set=" + setting.getKey() + "=" + setting.getValue()))
                        .toList();
            case ROCKETMQ ->
                throw new IllegalStateException("RocketMQ does not speak Kafka's protocol. Use RocketMqProcess.");
            case FLOOR -> java(List.of(FloorServer.class.getName(), Integer.toString(port), data().toString()));
        };
    }

    private boolean answers() {
        try (var connection = new BenchConnection(address())) {
            return contender == Contender.FLOOR
                    || !connection
                            .call(new MetadataRequestData(), MetadataResponseData.class)
                            .brokers()
                            .isEmpty();
        } catch (IOException notYet) {
            return false;
        }
    }

    /** The CPU time of all the process's threads so far. */
    public double cpuSeconds() {
        return requireNonNull(process).info().totalCpuDuration().orElseThrow().toMillis() / 1e3;
    }

    /** The part of {@link #cpuSeconds} that the JIT compiler's threads have used. */
    public double compilerCpuSeconds() {
        try (Stream<Path> threads = Files.list(proc("task"))) {
            return threads.mapToDouble(BrokerProcess::compilerCpuSecondsOf).sum();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static double compilerCpuSecondsOf(Path thread) {
        try {
            return Files.readString(thread.resolve("comm")).contains("CompilerThre")
                    ? Long.parseLong(Files.readString(thread.resolve("schedstat"))
                                    .split(" ", -1)[0])
                            / 1e9
                    : 0;
        } catch (IOException threadHasEnded) {
            return 0;
        }
    }

    public double anonymousMegabytes() throws IOException {
        return ProcFile.bytes(proc("status"), "RssAnon") / 1e6;
    }

    public long descriptorsAndMappings() throws IOException {
        try (Stream<Path> descriptors = Files.list(proc("fd"))) {
            return descriptors.count() + Files.readAllLines(proc("maps")).size();
        }
    }

    private Path proc(String name) {
        return Path.of("/proc", Long.toString(requireNonNull(process).pid()), name);
    }

    /** Stops with SIGTERM. */
    public void stop() throws InterruptedException {
        requireNonNull(process).destroy();
        requireNonNull(process).waitFor();
    }

    public void kill() {
        Process running = process;
        if (running != null) {
            running.destroyForcibly().onExit().join();
        }
    }

    /**
     * Restarts the broker with none of its data in the page cache. It has to stop first, because mapped pages cannot be
     * dropped.
     */
    public void restartCold() throws IOException, InterruptedException {
        stop();
        PageCache.drop(data());
        start();
    }

    @Override
    public void close() throws IOException {
        kill();
        Runtime.getRuntime().removeShutdownHook(killer);
        Utils.delete(folder.toFile());
    }

    /** Runs a {@code tarry} command against this broker's HTTP API. */
    public Process runCommand(String... arguments) throws IOException {
        return builder(Stream.of(
                                List.of(ROOT.resolve("tarry").toString()),
                                List.of(arguments),
                                List.of("--url=127.0.0.1:" + httpPort))
                        .flatMap(List::stream)
                        .toList())
                .start();
    }

    /** Returns a path that is deleted with the broker's data. */
    public Path scratch(String name) {
        return folder.resolve(name);
    }

    /** The disk space that these parts of the data folder take. */
    public long diskBytes(String... parts) throws IOException, InterruptedException {
        List<String> command = Stream.concat(
                        Stream.of("du", "-sc", "--block-size=1"),
                        Stream.of(parts).map(part -> data().resolve(part).toString()))
                .toList();
        return lastNumber(command, "(\\d+)\\s+total");
    }

    /** The heap that is in use after a full collection. */
    public long liveHeapBytes() throws IOException, InterruptedException {
        String jcmd = JdkTool.path("jcmd");
        return lastNumber(
                List.of(jcmd, Long.toString(requireNonNull(process).pid()), "GC.class_histogram"),
                "Total\\s+\\d+\\s+(\\d+)");
    }

    private long lastNumber(List<String> command, String pattern) throws IOException, InterruptedException {
        run(command);
        return Pattern.compile(pattern)
                .matcher(Files.readString(folder.resolve("output")))
                .results()
                .mapToLong(match -> Long.parseLong(match.group(1)))
                .reduce((earlier, later) -> later)
                .orElseThrow();
    }

    private Path data() {
        return folder.resolve("data");
    }

    private Path settings() {
        return folder.resolve("server.properties");
    }

    private void run(List<String> command) throws IOException, InterruptedException {
        if (builder(command).start().waitFor() != 0) {
            throw new IOException(command.get(0) + " failed:\n" + Files.readString(folder.resolve("output")));
        }
    }

    private ProcessBuilder builder(List<String> command) {
        return new ProcessBuilder(command)
                .redirectErrorStream(true)
                .redirectOutput(ProcessBuilder.Redirect.appendTo(
                        folder.resolve("output").toFile()));
    }

    private static List<String> java(List<String> arguments) {
        var command = new ArrayList<>(List.of(JdkTool.path("java"), "-cp", System.getProperty("java.class.path")));
        command.addAll(arguments);
        return command;
    }

    static int freePort() throws IOException {
        try (var socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            return socket.getLocalPort();
        }
    }
}
