package io.tarry.bench.server;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.kafka.common.utils.Utils;

/** A RocketMQ broker with its name server, both on loopback. They have their default settings, apart from the precision of the timer wheel. */
public final class RocketMqProcess implements AutoCloseable {
    /** RocketMQ's default for {@code timerPrecisionMs}. */
    public static final int DEFAULT_PRECISION_MS = 1000;

    /** The lowest {@code timerPrecisionMs} that RocketMQ accepts. */
    public static final int FINEST_PRECISION_MS = 100;

    private static final String NAME_SERVER_SETTINGS = """
      bindAddress=127.0.0.1
      listenPort=%d
      """;

    private static final String BROKER_SETTINGS = """
      brokerName=bench
      bindAddress=127.0.0.1
      brokerIP1=127.0.0.1
      brokerIP2=127.0.0.1
      listenPort=%d
      haListenPort=%d
      namesrvAddr=%s
      timerPrecisionMs=%d
      """;

    /** The collector's options from {@code runbroker.sh}. That script's heap of 8 GB would take a third of the machine from the page cache. */
    private static final List<String> JVM_OPTIONS = List.of(
            "-Xms2g",
            "-Xmx2g",
            "-XX:+UseG1GC",
            "-XX:G1HeapRegionSize=16m",
            "-XX:G1ReservePercent=25",
            "-XX:InitiatingHeapOccupancyPercent=30",
            "-XX:MaxDirectMemorySize=15g");

    private static final Duration START_TIMEOUT = Duration.ofMinutes(2);

    private final Path folder;
    private final String classPath;
    private final int nameServerPort = BrokerProcess.freePort();
    private final List<Process> processes = new CopyOnWriteArrayList<>();
    private final Thread killer = new Thread(this::kill);

    /** Fetches RocketMQ's jars with Maven, and returns when the broker is ready. */
    public RocketMqProcess(int precisionMs, Path parent) throws IOException, InterruptedException {
        folder = Files.createTempDirectory(Files.createDirectories(parent), "rocketmq");
        classPath = PeerJars.classPathOf("rocketmq", folder);
        Runtime.getRuntime().addShutdownHook(killer);
        start("namesrv.NamesrvStartup", NAME_SERVER_SETTINGS.formatted(nameServerPort));
        start(
                "broker.BrokerStartup",
                BROKER_SETTINGS.formatted(
                        BrokerProcess.freePort(), BrokerProcess.freePort(), nameServer(), precisionMs));
    }

    public String nameServer() {
        return "127.0.0.1:" + nameServerPort;
    }

    private void start(String mainClass, String settings) throws IOException, InterruptedException {
        Path output = folder.resolve(mainClass + ".output");
        var command = new ArrayList<>(List.of(
                JdkTool.path("java"), "-Duser.home=" + folder, "-Drocketmq.home.dir=" + folder, "-cp", classPath));
        command.addAll(JVM_OPTIONS);
        command.addAll(List.of(
                "org.apache.rocketmq." + mainClass,
                "-c",
                Files.writeString(folder.resolve(mainClass + ".settings"), settings)
                        .toString()));
        Process process = new ProcessBuilder(command)
                .redirectErrorStream(true)
                .redirectOutput(output.toFile())
                .start();
        processes.add(process);
        for (long startNs = System.nanoTime(); !Files.readString(output).contains("boot success"); Thread.sleep(100)) {
            if (!process.isAlive() || System.nanoTime() - startNs > START_TIMEOUT.toNanos()) {
                throw new IOException("RocketMQ did not start:\n" + Files.readString(output));
            }
        }
    }

    private void kill() {
        processes.forEach(process -> process.destroyForcibly().onExit().join());
    }

    @Override
    public void close() throws IOException {
        kill();
        Runtime.getRuntime().removeShutdownHook(killer);
        Utils.delete(folder.toFile());
    }
}
