package io.tarry.bench.server;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.kafka.common.utils.Utils;

/** MirrorMaker in its exactly-once mode, with defaults otherwise. It copies one topic to another on the same Kafka. */
public final class MirrorMakerProcess implements AutoCloseable {
    private static final String SETTINGS = """
            clusters=source,target
            source.bootstrap.servers=127.0.0.1:%1$d
            target.bootstrap.servers=127.0.0.1:%1$d
            source->target.enabled=true
            source->target.topics=%2$s
            source.consumer.isolation.level=read_committed
            target.exactly.once.source.support=enabled
            dedicated.mode.enable.internal.rest=true
            listeners=http://127.0.0.1:%3$d
            emit.heartbeats.enabled=false
            emit.checkpoints.enabled=false
            replication.factor=1
            offset-syncs.topic.replication.factor=1
            offset.storage.replication.factor=1
            status.storage.replication.factor=1
            config.storage.replication.factor=1
            """;

    private final Path folder;
    private final Process process;

    /** Fetches MirrorMaker's jars with Maven, and starts it with the heap that its own start script gives it. */
    public MirrorMakerProcess(BrokerProcess kafka, String topic, Path parent) throws IOException, InterruptedException {
        folder = Files.createTempDirectory(parent, "mirror-maker");
        String classPath = PeerJars.classPathOf("mirror-maker", folder);
        Path settings = Files.writeString(
                folder.resolve("settings"),
                SETTINGS.formatted(kafka.address().getPort(), topic, BrokerProcess.freePort()));
        process = start(
                JdkTool.path("java"),
                "-Xms256M",
                "-Xmx2G",
                "-XX:+UseG1GC",
                "-cp",
                classPath,
                "org.apache.kafka.connect.mirror.MirrorMaker",
                settings.toString(),
                "--clusters",
                "target");
        Runtime.getRuntime().addShutdownHook(new Thread(process::destroyForcibly));
    }

    /** Returns the name of the topic that MirrorMaker copies this one to. */
    public static String copyOf(String topic) {
        return "source." + topic;
    }

    private Process start(String... command) throws IOException {
        return new ProcessBuilder(command)
                .redirectErrorStream(true)
                .redirectOutput(folder.resolve("output").toFile())
                .start();
    }

    public double cpuSeconds() {
        return process.info().totalCpuDuration().orElseThrow().toMillis() / 1e3;
    }

    @Override
    public void close() throws IOException {
        process.destroyForcibly().onExit().join();
        Utils.delete(folder.toFile());
    }
}
